"""Sharing a build tool's answer among the workers of one command, so that it is asked once."""

import hashlib
import os
from contextlib import closing, suppress
from pathlib import Path

from covanalyze.languages.java.source.builds.asking import SECONDS_TO_ANSWER, Answer, ask
from covanalyze.languages.java.source.builds.common.results import Resolved

# Made before the workers fork, so they all have the same one.
_COMMAND = os.urandom(16).hex()


def answer_for(build: Resolved) -> Answer:
    """The first worker asks, while the others wait for its lock on the module's database."""
    import sqlite3

    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    name = hashlib.sha256(os.fsencode(build.module)).hexdigest()[:32]
    path = Path(cache, "covanalyze", "builds", f"{name}.sqlite")
    answer = None
    with suppress(OSError, sqlite3.Error):
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=SECONDS_TO_ANSWER + 10)) as database:
            database.execute("BEGIN IMMEDIATE")
            database.execute("CREATE TABLE IF NOT EXISTS answers (class_path, problem, command)")
            query = "SELECT class_path, problem FROM answers WHERE command = ?"
            if known := database.execute(query, [_COMMAND]).fetchone():
                return Answer(*known)
            answer = ask(build)
            database.execute("DELETE FROM answers")
            database.execute("INSERT INTO answers VALUES (?, ?, ?)", [*answer, _COMMAND])
            database.commit()
    return answer or ask(build)
