"""Write the example reports on source code again: python reports/regenerate.py"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE.parent / "fixtures" / "review"
# `after` has only the files that the pull request changes.
PULL_REQUEST = HERE.parent / "fixtures" / "pull_request"

# Each file, and the arguments that write it.
EXAMPLES = {
    "branch.md": "branch shipping.py Admission.java",
    "path.md": "path shipping.py --function shipping_fee --conditions evaluated",
    "mcdc.ja.md": "mcdc Admission.java --function fee --lang ja",
    "decision-table.ja.md": "mcc Admission.java --function fee --lang ja --conditions evaluated "
    "--layout decision-table",
    "summary.md": "summary Admission.java --function fee",
    "diff.md": "branch shop --diff main",
    "diff.ja.md": "branch java --diff main --lang ja",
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
    """A repository in which a pull request has just been applied."""
    for name in "Admission.java", "shipping.py":
        shutil.copy(SOURCES / name, folder)
    shutil.copytree(PULL_REQUEST / "before", folder, dirs_exist_ok=True)
    git = ["git", "-c", "user.name=example", "-c", "user.email=example@example.com"]
    for arguments in ("init -q -b main", "add .", "commit -q --no-gpg-sign --no-verify -m before"):
        subprocess.run([*git, *arguments.split()], cwd=folder, check=True)
    # With their old times, git could take files of the same size for unchanged.
    shutil.copytree(PULL_REQUEST / "after", folder, copy_function=shutil.copy, dirs_exist_ok=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        for name, arguments in EXAMPLES.items():
            # A merge of two versions of an example leaves a digest that fits neither.
            output = ["-o", HERE / name, "--force"]
            command = [sys.executable, "-m", "covanalyze", *arguments.split(), *output]
            subprocess.run(command, cwd=scratch, check=True)
