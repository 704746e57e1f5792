"""The methods of `datetime` that depend on the local time zone only if they are given none."""

from datetime import datetime, timezone
from typing import Any

from covanalyze.languages.python.library import bridge
from covanalyze.languages.python.library.registry import model
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import Unmodelled, Value


def _require_zone(zone: Any) -> None:
    if not isinstance(zone, timezone):
        raise Unmodelled("the local time zone")


def _require_aware(m: Machine, moment: Value) -> None:
    _require_zone(bridge.lower(m, moment).tzinfo)


@model("datetime.datetime.fromtimestamp")
def _fromtimestamp(m: Machine, timestamp: Value, tz: Value) -> Value:
    _require_zone(bridge.lower(m, tz))
    return bridge.call(m, "fromtimestamp", datetime.fromtimestamp, [timestamp, tz])


@model("datetime.datetime.timestamp")
def _timestamp(m: Machine, moment: Value, /) -> Value:
    _require_aware(m, moment)
    return bridge.call(m, "timestamp", datetime.timestamp, [moment])


@model("datetime.datetime.astimezone")
def _astimezone(m: Machine, moment: Value, /, tz: Value) -> Value:
    _require_aware(m, moment)
    _require_zone(bridge.lower(m, tz))
    return bridge.call(m, "astimezone", datetime.astimezone, [moment, tz])
