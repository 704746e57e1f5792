"""The `covanalyze` command, which here also saves the report's data in FILE.

    python observed.py FILE SCRIPTS ARGUMENT...

So one run gives the time, the Markdown, the verdicts and the witnesses. If SCRIPTS is 1, each row
keeps its script, as it does when the command writes tests.
"""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

from covanalyze.cli.main import main
from covanalyze.project import analysis, batches

if __name__ == "__main__":
    file, scripts, *arguments = sys.argv[1:]
    analyze = analysis.analyze

    def observed(scope, options, *rest, **keywords):
        report = analyze(scope, replace(options, scripts=scripts == "1"), *rest, **keywords)
        Path(file).write_bytes(pickle.dumps(report))
        return report

    analysis.analyze = observed
    # Scripts alone would also start the search for tests of private functions, which takes time.
    assert batches.Batch.writes_tests
    batches.Batch.writes_tests = False
    main(arguments, prog_name="covanalyze")
