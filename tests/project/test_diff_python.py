"""Small edits to Python code that must not get a wrong verdict, or none."""

from support.command import git, run_json, write

# Each file's text, and what is replaced in it.
EDITS = {
    "raising.py": (
        "class Gone(Exception):\n    status = 404\ndef find(n: int):\n    raise Gone()\n",
        ("404", "410"),
    ),
    "unpacking.py": ("def only(n: int):\n    (item,) = [n]\n    return item\n", ("item,", "item")),
    "hook.py": (
        "import enum\nclass Tier(enum.Enum):\n    A = 1\n"
        "    @classmethod\n    def _missing_(cls, value):\n        return cls.A\n",
        ("_missing_", "_absent"),
    ),
    "dispatch.py": (
        "class Bus:\n    def _on_paid(self):\n        return 1\n"
        "    def send(self, kind: str):\n        return getattr(self, '_on_' + kind)()\n",
        ("_on_paid", "_on_payment"),
    ),
    "closing.py": (
        "def read(path: str):\n    file = open(path)\n    text = file.read()\n    file.close()\n"
        "    return text\n",
        (
            "file = open(path)\n    text = file.read()\n    file.close()",
            "with open(path) as file:\n        text = file.read()",
        ),
    ),
    "twice.py": (
        "from shop import app\n@app.get('/a')\ndef page():\n    return 1\n"
        "@app.get('/b')\ndef page():\n    return 2\n",
        ("return 1", "return 3"),
    ),
    "field.py": (
        "class Meter:\n    def __init__(self):\n        self._n = 0\n"
        "    def tick(self):\n        self._n += 1\n        return self._n > 3\n",
        ("._n", "._count"),
    ),
    "memo.py": (
        "_seen = {}\ndef note(n: int):\n    _seen[n] = 1\n    return len(_seen)\n",
        ("_seen", "_known"),
    ),
}


def test_verdicts(tmp_path, monkeypatch):
    write(tmp_path, {name: text for name, (text, _) in EDITS.items()})
    git(tmp_path, "init", "-b", "main")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "first")
    write(tmp_path, {name: text.replace(*edit) for name, (text, edit) in EDITS.items()})
    monkeypatch.chdir(tmp_path)
    options = "--diff", "HEAD", "--jobs", "1", "--timeout", "2", "--max-callers", "9"
    report = run_json("branch", ".", *options)
    found = {each["name"]: each["change"].get("behaviour") for each in report["functions"]}
    assert found == {
        "find": "unknown",
        "only": "differs",
        "Tier._absent": None,
        "Bus._on_payment": None,
        "read": "unknown",
        "Meter.__init__": "unknown",
        "Meter.tick": "unknown",
        "note": "unknown",
    }
