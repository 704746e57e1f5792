"""Changes to declarations, and to other code that is not compared, in words."""

from covanalyze.render.common.phrases import Phrase, Phrasebook, code
from covanalyze.suite.results import CodeChange, Edit

# On the first screen.
MOST_EDITS = 3
LONGEST_TEXT = 90
_MOST_STEPS = 3


def describe_change(change: CodeChange, say: Phrasebook, whole: bool = False) -> Phrase:
    """`say` is the catalogue "review"."""
    name, text = subject_of(change), what_changed(change, say, whole)
    return say("about", subject=code(name), text=text) if name else text


def subject_of(change: CodeChange) -> str:
    """For something that is added or removed, its class, if its own text names it."""
    owner, _, own = change.name.rpartition(".")
    if change.is_declaration and (change.is_added or change.is_removed):
        (edit,) = change.edits
        return owner if own in (edit.old or edit.new or "")[: LONGEST_TEXT // 2] else change.name
    return change.name


def what_changed(change: CodeChange, say: Phrasebook, whole: bool = False) -> Phrase:
    # What is changed or gone matters more than what is added, and a hint least.
    ranked = sorted(change.edits, key=lambda edit: (edit.part == "hint", edit.old is None))
    edits = [_edit(edit, say, None if whole else LONGEST_TEXT) for edit in ranked]
    text = say.clauses(edits) if whole else say.some(edits, MOST_EDITS - 1)
    return text if change.is_declaration else say(f"change_{change.kind}", text=text)


def is_abridged(change: CodeChange) -> bool:
    """Whether the first screen leaves some of it out."""
    texts = (text or "" for edit in change.edits for text in (edit.old, edit.new))
    return len(change.edits) > MOST_EDITS or any(len(text) > LONGEST_TEXT for text in texts)


def _edit(edit: Edit, say: Phrasebook, limit: int | None) -> Phrase:
    key = "edit_added" if edit.old is None else "edit_removed" if edit.new is None else "edit"
    values = {"old": code(edit.old or "", limit), "new": code(edit.new or "", limit)}
    path = edit.within.split(" › ")
    if limit and len(path) > _MOST_STEPS:
        path[1:-1] = ["…"]
    within, label = code(" › ".join(path), limit), f"part_{edit.part}"
    if label in say.entries:
        text = say(label, text=say(key, **values))
        return say("edit_of_parameter", text=text, within=within) if within else text
    if within and key != "edit":
        return say(f"{key}_in", within=within, **values)
    text = say(key, **values)
    return say("edit_in", text=text, within=within) if within else text
