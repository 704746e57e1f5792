"""Random number generators.

Making one has no effect, so a run goes on to the first call that draws a number, which is stubbed.
"""

from functools import partial

from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic.cells import Fields
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value


def _inert(name: str, m: Machine, *arguments: Value) -> Value:
    return m.allocate(jdk(name).type, Fields({}))


model("Random", "new")(partial(_inert, "Random"))
model("SecureRandom", "new()")(partial(_inert, "SecureRandom"))
