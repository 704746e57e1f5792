"""Opening the real runtime of a language."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from covanalyze.runtime.common.processes import scratch_folder
from covanalyze.suite.confirm.observed import Runtime


@contextmanager
def open_runtime(
    language: str,
    python: str | None = None,
    scratch: Path | None = None,
) -> Iterator[Runtime]:
    """No process starts until a function is loaded. On exit, none is left, nor any file."""
    with scratch_folder(scratch) as folder:
        if language == "python":
            from covanalyze.runtime.python.runtime import PythonRuntime

            with closing(PythonRuntime(folder, python)) as on_cpython:
                yield on_cpython
        else:
            from covanalyze.runtime.java.runtime import JavaRuntime

            with closing(JavaRuntime(folder)) as on_the_jvm:
                yield on_the_jvm
