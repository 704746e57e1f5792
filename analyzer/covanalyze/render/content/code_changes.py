"""Changes to declarations, and to other code that is not compared, in words."""

from covanalyze.render.common.phrases import Phrase, Phrasebook, code
from covanalyze.suite.results import CodeChange, Edit

# On the first screen.
MOST_EDITS = 3
LONGEST_TEXT = 90


def describe_change(change: CodeChange, say: Phrasebook, whole: bool = False) -> Phrase:
    """`say` is the catalogue "review"."""
    edits = [_edit(edit, say, None if whole else LONGEST_TEXT) for edit in change.edits]
    text = say.clauses(edits) if whole else say.some(edits, MOST_EDITS - 1)
    if not change.is_declaration:
        text = say(f"change_{change.kind}", text=text)
    name = change.name
    if change.is_declaration and (change.is_added or change.is_removed):
        name = name.rpartition(".")[0] * (change.kind != "call")  # the text has the rest
    return say("about", subject=code(name), text=text) if name else text


def is_abridged(change: CodeChange) -> bool:
    """Whether the first screen leaves some of it out."""
    texts = (text or "" for edit in change.edits for text in (edit.old, edit.new))
    return len(change.edits) > MOST_EDITS or any(len(text) > LONGEST_TEXT for text in texts)


def _edit(edit: Edit, say: Phrasebook, limit: int | None) -> Phrase:
    key = "edit_added" if edit.old is None else "edit_removed" if edit.new is None else "edit"
    values = {"old": code(edit.old or "", limit), "new": code(edit.new or "", limit)}
    within, label = code(edit.within, limit), f"part_{edit.part}"
    if label in say.entries:
        text = say(label, text=say(key, **values))
        return say("edit_of_parameter", text=text, within=within) if within else text
    if within and key != "edit":
        return say(f"{key}_in", within=within, **values)
    text = say(key, **values)
    return say("edit_in", text=text, within=within) if within else text
