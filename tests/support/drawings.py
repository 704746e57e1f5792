"""Random diagrams, and whether we see in them what the real Mermaid and PlantUML draw."""

import json
import random
import subprocess
from collections import Counter
from pathlib import Path

from covanalyze.base.errors import InputError
from covanalyze.states.readers.diagrams.mermaid import read_mermaid
from covanalyze.states.readers.diagrams.plantuml import read_plantuml

HERE = Path(__file__).parent
# Some begin like a keyword or like a part of an arrow.
NAMES = [
    "A",
    "B",
    "Idle",
    "待機",
    "処理中",
    "s_1",
    "states",
    "notes",
    "up",
    "open",
    "Box",
    "ending",
]
COMPOSITES = ["P", "Q", "稼働", "On"]
LABELS = [
    "go",
    "pay [n > 0] / n -= 1",
    "POST /jobs",
    "押す",
    "a: b",
    "it's 100%",
    "x --> y",
    "{id}",
]
DRAWING_ONLY = {
    "mermaid": [
        "direction LR",
        "%% A --> Z",
        "classDef bad fill:#f00,color:white",
        "class A,B bad",
        "style A fill:#f9f",
        "note right of {state} : Z --> Y",
        "note left of {state}\n  Z --> Y\n  }}\nend note",
        "",
    ],
    "plantuml": [
        "' A --> Z",
        "/' A --> Z\nZ --> Y '/",
        "hide empty description",
        "left to right direction",
        "scale 350 width",
        "set separator none",
        "skinparam state {{\n  BackgroundColor<<hot>> Peru\n}}",
        "skinparam linetype ortho",
        "<style>\nstateDiagram {{\n  LineColor red\n}}\n</style>",
        "title Z --> Y",
        "title\nZ --> Y\nend title",
        "caption Figure 1",
        "center footer page 1",
        "header\nZ --> Y\nendheader",
        "legend top left\nZ --> Y\nendlegend",
        'note "Z --> Y" as N{number}',
        "note as N{number}\nZ --> Y\nend note",
        "state {state}\nnote left of {state} #pink : Z --> Y",
        "state {state}\nnote top of {state}\nZ --> Y\nend note",
        "state {state}\nnote right of {state} {{\nZ --> Y\n}}",
        'json J{number} {{\n"a": {{"b": [1, "}}"]}}\n}}',
        "map M{number} {{\nkey => value\n}}",
        "sprite $dot{number} [2x2/16] {{\nFF\nFF\n}}",
        "!pragma layout smetana",
        "",
    ],
}
DECLARATIONS = {
    "mermaid": [
        "{state}",
        "{state} : words",
        'state "Long name" as {state}',
        # Mermaid can take a `state` line that follows at once for the rest of this one.
        "state {state}\ndirection TB",
    ],
    "plantuml": [
        "state {state}",
        "{state} : words",
        "state {state} : words",
        'state "Long name" as {state}',
        'state {state} as "Long name" <<hot>> #pink ##[dashed]red',
        "STATE {state} $tag [[#top]] #back:red;line:blue;line.bold",
    ],
}
SHAFTS = ["-->", "->", "--->", "-up->", "-l->", "-[#red,dashed]->", "-down[bold]->", "-[hidden]->"]
SHAFTS += ["x-->", "-->o", "<--", "<-", "<-left-", "o <--x"]
KINDS = {
    **dict.fromkeys(["plain", "composite", "STATE"], "STATE"),
    **dict.fromkeys(["start", "CIRCLE_START"], "START"),
    **dict.fromkeys(["end", "CIRCLE_END"], "END"),
    **dict.fromkeys(["choice", "STATE_CHOICE"], "CHOICE"),
    **dict.fromkeys(["region", "CONCURRENT_STATE"], "REGION"),
    "PSEUDO_STATE": "HISTORY",
    "DEEP_HISTORY": "DEEP_HISTORY",
}


def random_diagram(dialect, seed):
    """Well formed line by line, but with states named anywhere and in any order."""
    rng = random.Random(f"{dialect} {seed}")
    lines = _Writer(rng, dialect).body(rng.sample(NAMES, 6), 0)
    if dialect == "mermaid":
        top = ["---\ntitle: A --> Z\n---", '%%{init: {"theme": "dark"}}%%', "%% Z"]
        return "\n".join([*rng.sample(top, rng.randrange(2)), "stateDiagram-v2", *lines, ""])
    last = rng.choice(["", "", "", "remove $tag", "remove <<hot>>", "remove A", "hide B"])
    return "\n".join(["@startuml", "[*] --> First", *lines, last, "@enduml", ""])


class _Writer:
    def __init__(self, rng, dialect):
        self.rng, self.dialect, self.number = rng, dialect, 0
        self.plantuml = dialect == "plantuml"
        self.unopened = rng.sample(COMPOSITES, len(COMPOSITES))

    def body(self, names, depth):
        rng, lines = self.rng, []
        for _ in range(rng.randint(1, 8 - 2 * depth)):
            self.number += 1
            roll = rng.random()
            if roll < 0.2 and depth < 3 and self.unopened:
                lines += self.composite(names, depth)
            elif roll < 0.25:
                choice = f"c{self.number}"
                lines += [f"state {choice} <<choice>>", self.arrow([*names[:2], choice])]
            elif roll < 0.5:
                forms = rng.choice([DRAWING_ONLY, DECLARATIONS])[self.dialect]
                lines.append(rng.choice(forms).format(state=rng.choice(names), number=self.number))
            else:
                lines.append(self.arrow(names))
        indent = rng.choice(["", "  ", "\t"])
        return [indent + line for line in lines]

    def composite(self, names, depth):
        rng, name = self.rng, self.unopened.pop()
        head = rng.choice([name, f'"Long name" as {name}'])
        if rng.random() < 0.3:
            lines = []
            for region in range(rng.randint(2, 3)):
                own = [f"{name}{region}{letter}" for letter in "abc"]
                lines += [rng.choice(["--", "||"]) if self.plantuml else "--"] if region else []
                lines += [f"[*] --> {own[0]}", *self.body(own, depth + 1)]
        else:
            lines = self.body([*names, f"{name}1", f"{name}2"], depth + 1)
        ends = rng.choice([("{", "}"), ("begin", "end state")][: 1 + self.plantuml])
        after = [name, f"{name}1"] + [f"{name}[H]", f"{name}[H*]", f"{name}.In"] * self.plantuml
        block = [f"state {head} {ends[0]}", *lines, ends[1]]
        return rng.choice(
            [block, [*block, self.arrow([names[0], *after])], [self.arrow([name]), *block]]
        )

    def arrow(self, names):
        rng = self.rng
        left, right = (rng.choice([*names, "[*]"]) for _ in range(2))
        shaft = rng.choice(SHAFTS) if self.plantuml and rng.random() < 0.5 else "-->"
        space = rng.choice([" ", "  ", "\t", ""]) if shaft == "-->" else " "
        right += rng.choice(["", "", "", ":::bad"]) if not self.plantuml else ""
        colons = [" : ", ": ", " :"] + [" : \\\n  "] * self.plantuml
        label = rng.choice(["", rng.choice(colons) + rng.choice(LABELS)])
        return f"{left}{space}{shaft}{space}{right}{label}"


def real_mermaid(texts, module):
    return ask(["node", HERE / "real_mermaid.mjs", module], texts)


def real_plantuml(texts, jar):
    return ask(["java", "-Djava.awt.headless=true", "-cp", jar, HERE / "RealPlantUml.java"], texts)


def ask(command, questions):
    done = subprocess.run(
        command, input=json.dumps(questions).encode(), stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def verdict(dialect, text, real):
    """`same`, `rejected` by the real program, `refused: ...` by us, or `different: ...`."""
    if real is None:
        return "rejected"
    try:
        if dialect == "mermaid":
            drawing = read_mermaid(text)
        else:
            drawing = read_plantuml(text.replace("@startuml", "").replace("@enduml", ""))
    except InputError as error:
        return f"refused: {error}"
    ours = _picture(
        [(node, node.identifier, node.role.name, node.parent) for node in drawing.nodes],
        [edge[:3] for edge in drawing.edges],
    )
    boxes = [(key, name, KINDS[kind], at) for key, name, kind, at in real["boxes"] if kind in KINDS]
    theirs = _picture(boxes, real["edges"])
    if ours == theirs:
        return "same"
    return f"different: only we see {[*(ours - theirs)]}, only it draws {[*(theirs - ours)]}"


def _picture(boxes, edges):
    """Each box as its path from the top, and each edge between such paths.

    A region has no name, so a box is known by the names of those that share its region.
    """
    names = {
        key: name.rpartition(".")[2] if kind in ("STATE", "CHOICE") else kind
        for key, name, kind, _ in boxes
    }
    kinds = {key: kind for key, _, kind, _ in boxes}
    parents = {key: parent for key, _, _, parent in boxes}

    def path(key):
        parent = parents[key]
        beside = sorted(
            names[it] for it in parents if parents[it] == parent and kinds[it] != "REGION"
        )
        if kinds.get(parent) == "REGION":
            parent = parents[parent]
        return (*(path(parent) if parent else ()), f"{names[key]} among {' '.join(beside)}")

    return Counter(
        [(kinds[key], path(key)) for key in parents if kinds[key] != "REGION"]
        + [
            (path(source), path(target), " ".join(label.split()))
            for source, target, label in edges
            if source in kinds and target in kinds
        ]
    )
