"""Small git repositories, and what `--diff` says of them."""

from support.command import git, run_json, write


def fee(operator=">", name="fee"):
    return f"def {name}(n: int):\n    return 1 if n {operator} 10 else 0\n"


def commit(folder, files=None):
    """Makes the repository if there is none. Returns the commit."""
    write(folder, files or {})
    if not (folder / ".git").exists():
        git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", "work")
    return git(folder, "rev-parse", "HEAD")


def submodule(folder, *arguments):
    git(folder, "-c", "protocol.file.allow=always", "submodule", *arguments)


def verdicts(*paths, revision="HEAD"):
    """For each function: `new`, `removed`, or how it behaves beside its old version."""
    report = run_json("branch", *(paths or ["."]), "--diff", revision, "--jobs=1")
    changes = {each["name"]: each["change"] for each in report["functions"]}
    found = {name: change["behaviour"] or change["kind"] for name, change in changes.items()}
    return found | {each["name"]: "removed" for each in report["diff"]["removed"]}
