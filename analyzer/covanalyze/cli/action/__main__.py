"""`python -m covanalyze.cli.action report`, and then `comment`."""

import sys

from covanalyze.base.errors import InputError
from covanalyze.cli.action import workflow


def main(step: str) -> int:
    try:
        if step == "comment":
            from covanalyze.cli.action.comment import keep_comment

            keep_comment()
            return 0
        from covanalyze.cli.action.report import write_report

        return write_report()
    except InputError as error:
        workflow.annotate("error", str(error))
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
