"""Write the example reports on source code again: python reports/regenerate.py"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE.parent / "fixtures" / "review"

# Each file, and the arguments that write it.
EXAMPLES = {
    "branch.md": "branch shipping.py Admission.java",
    "path.md": "path shipping.py --function shipping_fee --conditions evaluated",
    "mcdc.ja.md": "mcdc Admission.java --function fee --lang ja",
    "decision-table.ja.md": "mcc Admission.java --function fee --lang ja --conditions evaluated "
    "--layout decision-table",
    "summary.md": "summary Admission.java --function fee",
    "diff.md": "boundary shipping.py --diff HEAD",
    "mcdc.html": "mcdc shipping.py",
    "branch.json": "branch shipping.py --function parcels",
    "boundary.ja.csv": "boundary Admission.java --function fee --lang ja",
    "branch.tsv": "branch shipping.py",
    "branch.sarif": "branch shipping.py Admission.java",
    "shipping_tests.py": "branch shipping.py",
    "AdmissionTest.java": "branch Admission.java",
    "flow.mmd": "cfg shipping.py --function shipping_fee",
    "flow.dot": "cfg shipping.py --function shipping_fee",
}


def prepare(folder: Path) -> None:
    """A repository in which one comparison of shipping.py has just been changed."""
    shutil.copy(SOURCES / "Admission.java", folder)
    source = (SOURCES / "shipping.py").read_text("utf-8")
    (folder / "shipping.py").write_text(source.replace(">= FREE_FROM", "> FREE_FROM"), "utf-8")
    git = ["git", "-c", "user.name=example", "-c", "user.email=example@example.com"]
    for arguments in ("init -q", "add .", "commit -q --no-gpg-sign --no-verify -m before"):
        subprocess.run([*git, *arguments.split()], cwd=folder, check=True)
    shutil.copy(SOURCES / "shipping.py", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        for name, arguments in EXAMPLES.items():
            # A merge of two versions of an example leaves a digest that fits neither.
            output = ["-o", HERE / name, "--force"]
            command = [sys.executable, "-m", "covanalyze", *arguments.split(), *output]
            subprocess.run(command, cwd=scratch, check=True)
