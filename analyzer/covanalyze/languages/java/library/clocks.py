"""A fixed `Clock`: a `Held` of an instant and a zone. The system's clock is stubbed instead."""

from functools import partial

from covanalyze.languages.java.library import zones
from covanalyze.languages.java.library.catalog import jdk
from covanalyze.languages.java.library.data import RECIPES
from covanalyze.languages.java.library.dispatch import send
from covanalyze.languages.java.library.kinds import Held, expect
from covanalyze.languages.java.library.registry import model
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Value


@model("Clock", "fixed")
def _fixed(m: Machine, instant: Value, zone: Value) -> Value:
    return Held(jdk("Clock").type, None, [expect(instant, Held), expect(zone, Held)])


@model("Clock", "instant")
def _instant(m: Machine, this: Value) -> Value:
    return expect(this, Held).values[0]


@model("Clock", "getZone")
def _zone(m: Machine, this: Value) -> Value:
    return expect(this, Held).values[1]


def _now(name: str, m: Machine, clock: Value) -> Value:
    instant = _instant(m, clock)
    return instant if name == "Instant" else zones.at_zone(name, m, instant, _zone(m, clock))


model("Clock", "millis")(lambda m, this: send(m, "Instant.toEpochMilli()", _instant(m, this)))
model("Clock", "withZone")(lambda m, this, zone: _fixed(m, _instant(m, this), zone))
RECIPES["Clock"] = lambda m, this: ("Clock.fixed(Instant,ZoneId)", expect(this, Held).values)
for _name in zones.CONVERTIBLE:
    model(_name, "now(Clock)")(partial(_now, _name))
