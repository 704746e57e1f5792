"""Making a Java file note who reaches some of its statements. No line moves."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from covanalyze.languages.java.syntax.tree import SyntaxTree

_SOURCE = Path(__file__).with_name("harness") / "Mark.java"
_LISTS = ("block", "constructor_body", "switch_block_statement_group")
_STATEMENTS = (
    "expression_statement",
    "return_statement",
    "throw_statement",
    "if_statement",
    "break_statement",
    "continue_statement",
)


def marked(text: str, path: Path, marks: Mapping[int, int], log: Path) -> tuple[str, set[int]]:
    """The text, and the numbers of the marks that are in it. `marks` has the byte at which each
    one's statement starts."""
    source = SyntaxTree(text)
    name = "Mark$" + re.sub(r"\W", "_", path.stem, flags=re.ASCII) + f"${min(marks)}"
    listed = {it.start: it for holder in source.root.descendants(*_LISTS) for it in holder.children}
    alone = {
        it.start: it
        for it in source.root.descendants(*_STATEMENTS)
        if it.parent and it.parent.kind not in ("switch_rule", "labeled_statement")
    }
    additions, placed = [], set()
    for number, start in marks.items():
        call = f"{name}.reach({number}); "
        if (node := listed.get(start)) and node.kind != "switch_label":
            # Nothing may come before `this(...)` or `super(...)`.
            is_first = node.kind == "explicit_constructor_invocation"
            additions.append((node.end if is_first else start, 1, call))
        elif node := alone.get(start):
            additions += [(start, 1, "{ " + call), (node.end, 0, " }")]
        else:
            continue
        placed.add(number)
    pieces, done = [], 0
    for at, _, addition in sorted(additions):
        pieces += [source.text(done, at), addition]
        done = at
    helper = _SOURCE.read_text("utf-8")
    helper = re.sub(r"\bMark\b", name, helper[helper.index("final class") :])
    helper = helper.replace("FILE = null", f"FILE = {json.dumps(str(log))}")
    return "".join([*pieces, source.text(done, len(source.data)), "\n", helper]), placed
