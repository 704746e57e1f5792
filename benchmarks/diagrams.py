"""Compare the diagram readers with the real programs: python benchmarks/diagrams.py [COUNT]

Needs Java, Maven, Node.js and `npm install --prefix tests/render --no-package-lock`.
Exits 1 if any diagram is read with other states, nesting or edges than the real program draws.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from maven import fetch_jars

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from support.drawings import random_diagram, real_mermaid, real_plantuml, verdict  # noqa: E402

PLANTUML = "net.sourceforge.plantuml:plantuml-mit:1.2026.10:"
MERMAID = TESTS / "render" / "node_modules" / "mermaid" / "dist" / "index.js"
OUTCOMES = ("rejected", "same", "refused", "different")


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 3000
    print("| Program | Diagrams | It rejects | Same | We refuse | Different |")
    print("|---|---|---|---|---|---|")
    different = 0
    with tempfile.TemporaryDirectory() as folder:
        fetch_jars(Path(folder), {"plantuml": PLANTUML})
        for dialect, ask, program in (
            ("mermaid", real_mermaid, MERMAID),
            ("plantuml", real_plantuml, Path(folder, "plantuml.jar")),
        ):
            texts = [random_diagram(dialect, seed) for seed in range(count)]
            tally: Counter[str] = Counter()
            for seed, (text, real) in enumerate(zip(texts, ask(texts, program), strict=True)):
                outcome, _, detail = verdict(dialect, text, real).partition(": ")
                tally[outcome] += 1
                if detail:
                    print(f"{dialect}, seed {seed}: {outcome}: {detail}", file=sys.stderr)
            cells = " | ".join(str(tally[outcome]) for outcome in OUTCOMES)
            print(f"| {dialect} | {count} | {cells} |", flush=True)
            different += tally["different"]
    sys.exit(different > 0)


if __name__ == "__main__":
    main()
