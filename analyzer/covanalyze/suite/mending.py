"""Changing a row's inputs so that they meet the constraints that its run found broken."""

from collections.abc import Sequence

from covanalyze.ir.data import Given, Inputs
from covanalyze.ir.program import Parameter
from covanalyze.ir.validity import Breach
from covanalyze.suite.places import put


def mended(
    parameters: Sequence[Parameter], inputs: Inputs, breaches: Sequence[Breach]
) -> Inputs | None:
    """None if none of them can be mended. A new part may have breaches of its own."""
    result, givens = inputs, [given for given, _ in inputs.given]
    # Inner parts come first, since mending an object may move those that it holds.
    for _, root, steps, mend in sorted(breaches, key=lambda breach: -len(breach.steps)):
        if isinstance(root, Given) and root not in givens:
            continue
        index = len(parameters) + givens.index(root) if isinstance(root, Given) else root
        datum = [*result.arguments, *(held for _, held in result.given)][index]
        for step in steps:
            datum = datum.items[step]
        if (valid := mend(datum)) is not None:
            result = put(parameters, result, (index, *steps), valid)
    return None if result == inputs else result
