"""The methods through which a test brings an object into a state."""

from collections.abc import Sequence, Set
from functools import partial

from covanalyze.ir.data import Datum
from covanalyze.ir.set_up import Mutators, SetUpCall
from covanalyze.languages.java.inputs import factories
from covanalyze.languages.java.inputs.preparing import PreparedFactory, Step, after, written_fields
from covanalyze.languages.java.program.functions import UserMethod

_MOST_MUTATORS = 8


def _after_calls(
    made: Datum, first: UserMethod, earlier: Sequence[Step], calls: Sequence[SetUpCall]
) -> Datum:
    steps = [each.method for each in calls if isinstance(each.method, UserMethod)]
    items = (*made.items, *(datum for each in calls for datum in each.arguments))
    return Datum(made.type, items=items, factory=after(first.owner, first, [*earlier, *steps]))


def mutators(made: Datum, fields: Set[str]) -> Mutators | None:
    """Those that seem to change these fields come first, then those that change any other.

    A report writes the result as `new C() {{ step(); }}`, so its class must not be able to tell.
    """
    first, earlier = made.factory, list[Step]()
    if isinstance(first, PreparedFactory):
        earlier, first = list(first.steps), first.base
    if not isinstance(first, UserMethod) or first not in factories.initializable(
        cls := first.owner
    ):
        return None
    every = [it for owner in cls.superclasses for it in owner.own_methods if not it.constructor]
    own = {it: written_fields(it, cls) for it in every}
    changed = {
        method: own[method].union(*(own[it] for it in every if f"{it.simple}(" in method.node.text))
        for method in every
        if ("public" in method.modifiers or method.owner is cls)
        and "protected" not in method.modifiers
        and not method.error_line
        and factories.is_inherited(cls, method)
    }
    names = {cls.instance_fields[key].name: key for key in fields if key in cls.instance_fields}
    methods = [it for it in changed if changed[it]]
    methods.sort(key=lambda it: not changed[it] & names.keys())
    reached = {names[name] for it in methods for name in changed[it] & names.keys()}
    return Mutators(methods[:_MOST_MUTATORS], reached, partial(_after_calls, made, first, earlier))
