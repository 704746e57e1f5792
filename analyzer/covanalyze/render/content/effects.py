"""Which of the functions that behave differently show the same change."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from covanalyze.suite.results import FunctionChange, FunctionReport


@dataclass
class Effect:
    """The function that best shows a change, and the others in which it shows, by their indexes.

    `causes` name what has changed, where that is not the `lead` itself.
    """

    lead: int
    causes: tuple[str, ...] = ()
    others: list[int] = field(default_factory=list)


def verdict_of(function: FunctionReport) -> str | None:
    comparison = function.change and function.change.comparison
    return comparison.verdict if comparison else None


def is_named(name: str, used: str) -> bool:
    """Whether `used`, from `FunctionChange.uses`, can mean what has this qualified name."""
    owner, _, own = name.rpartition(".")
    is_constructor = own in ("__init__", "__new__", "__post_init__")
    return any(f".{it}".endswith(f".{used}") for it in (name, *[owner] * is_constructor))


def effects(functions: Sequence[FunctionReport]) -> list[Effect]:
    """One for each edited function that differs. A function that is not edited stands with the
    changes that it uses, and those that use the same constant stand together."""
    changes = {
        at: one.change
        for at, one in enumerate(functions)
        if one.change and verdict_of(one) == "differs"
    }
    harmless = [one.name for one in functions if verdict_of(one) == "same"]
    edited = {at: Effect(at) for at, it in changes.items() if it.kind == "changed"}
    by_cause: dict[tuple[str, ...], Effect] = {}
    # Public functions first, and of those the nearest to the change.
    callers = sorted(changes.keys() - edited.keys(), key=lambda at: (*_distance(changes[at]), at))
    for at in callers:
        known = {
            used: [it for it in edited if is_named(functions[it].name, used)]
            for used in changes[at].uses
        }
        rest = tuple(
            used
            for used, found in known.items()
            if not found and not any(is_named(name, used) for name in harmless)
        )
        roots = list(dict.fromkeys(root for found in known.values() for root in found))
        if rest or not roots:
            causes = rest or changes[at].uses
            if causes and causes in by_cause:
                by_cause[causes].others.append(at)
            else:
                by_cause[causes or (str(at),)] = Effect(at, changes[at].uses)
            continue
        for root in roots:
            effect = edited[root]
            # With two changes behind it, a caller's example may show either.
            leads = len(roots) == 1 and changes[effect.lead].is_private
            if leads and not changes[at].is_private:
                effect.lead, effect.causes = at, (functions[root].name,)
            else:
                effect.others.append(at)
    return sorted([*edited.values(), *by_cause.values()], key=lambda effect: effect.lead)


def _distance(change: FunctionChange) -> tuple[bool, int]:
    return change.is_private, len(change.through)
