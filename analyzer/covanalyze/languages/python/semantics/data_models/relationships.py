"""SQLAlchemy's relationships in memory. With `back_populates`, a change to one end changes both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from covanalyze.languages.python import library
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.types import Intercepted
from covanalyze.languages.python.semantics.data_models.base import hidden
from covanalyze.languages.python.semantics.data_models.limits import give_up, holds, insist
from covanalyze.languages.python.semantics.instances import class_of
from covanalyze.symbolic import terms
from covanalyze.symbolic.cells import Items
from covanalyze.symbolic.collections import lists
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.values import NULL, UNBOUND, Ref, Value


@dataclass(frozen=True)
class Relationship:
    """One end. It holds instances of `target`, whose end is `opposite`."""

    name: str
    target: UserClass
    is_list: bool
    opposite: "Relationship | None" = None
    is_declared: bool = True
    is_modelled: bool = True

    def facing(self, other: "Relationship") -> "Relationship":
        return replace(self, opposite=other)

    @property
    def _back(self) -> "Relationship | None":
        return self.opposite and self.opposite.facing(self)

    def _keep(self, m: Machine, instance: Ref, held: Value) -> None:
        """Tests assert at most one of two ends, or a result would hold itself."""
        other = self.opposite
        m.set_field(hidden(m, instance), self.name, held)
        if self.is_declared and (not (other and other.is_declared) or self.is_list > other.is_list):
            m.set_field(instance, self.name, held)

    def _write(self, m: Machine, instance: Ref, held: Ref, items: Items) -> None:
        """The list is marked as shared, so that a change that is not modelled here stops the run
        instead of leaving the other end as it was."""
        held.shared = False
        try:
            m.write(held, items)
        finally:
            held.shared = True
        self._keep(m, instance, held)

    def read(self, m: Machine, instance: Ref) -> Value:
        insist(m, self.is_modelled, f".{self.name}")

        def or_empty(held: Value) -> Value:
            if held is not UNBOUND or not self.is_list:
                return NULL if held is UNBOUND else held
            changes = {"append": self._append, "extend": self._extend, "remove": self._remove}
            methods = {name: partial(self._change, run, instance) for name, run in changes.items()}
            made = m.allocate(
                Intercepted("list", "list", library.LIST.args, methods=methods), Items.of(())
            )
            made.shared = True
            m.set_field(hidden(m, instance), self.name, made)
            return made

        return m.split(m.field(hidden(m, instance), self.name), or_empty)

    def _change(
        self,
        run: Callable[..., None],
        instance: Ref,
        m: Machine,
        held: Value,
        args: Sequence[Value],
    ) -> Value:
        is_current = holds(m, "is", held, self.read(m, instance))
        insist(m, len(args) == 1 and is_current, f"a change to .{self.name}")
        return m.split(args[0], partial(run, instance, m))

    def _checked(self, m: Machine, value: Value) -> Ref:
        cls = class_of(value)
        if not isinstance(value, Ref) or not cls or self.target not in cls.lineage:
            give_up(m, f"a change to .{self.name}")
        return value

    def _put(self, m: Machine, instance: Ref, related: Ref) -> None:
        """Change this end alone. What it held before loses its own end."""

        def one(held: Value) -> None:
            if self.is_list:
                assert isinstance(held, Ref)
                items = m.read(held, Items)
                has = (
                    terms.and_(on, holds(m, "is", each, related))
                    for on, each in lists.present(items)
                )
                insist(m, terms.not_(terms.any_of(has)), f"adding to .{self.name} twice")
                self._write(m, instance, held, lists.concat(m, items, Items.of([related])))
                return
            if isinstance(held, Ref) and held is not related and (back := self._back):
                back._drop(m, held, instance)
            self._keep(m, instance, related)

        m.split(self.read(m, instance), one)

    def _drop(self, m: Machine, instance: Ref, related: Ref) -> None:
        """Take the instance out of this end alone."""

        def one(held: Value) -> None:
            if not self.is_list:
                self._keep(m, instance, NULL)
                return
            assert isinstance(held, Ref)
            cls = class_of(related)  # SQLAlchemy removes the first item that is equal
            insist(m, cls is not None and not cls.lookup("__eq__"), f"a change to .{self.name}")
            present = lists.present(m.read(held, Items))
            kept = [
                (terms.and_(on, holds(m, "is not", each, related)), each) for on, each in present
            ]
            self._write(m, instance, held, lists.compact(kept))

        m.split(self.read(m, instance), one)

    def _append(self, instance: Ref, m: Machine, value: Value) -> None:
        related = self._checked(m, value)
        back = self._back
        if back and not (self.is_list or back.is_list):
            # One to one, the instance that loses its partner is not always told.
            insist(m, holds(m, "is", back.read(m, related), NULL), f"a change to .{self.name}")
        self._put(m, instance, related)
        if back:
            back._put(m, related, instance)

    def _extend(self, instance: Ref, m: Machine, values: Value) -> None:
        insist(m, library.kinds.class_of(values) is list, f"a change to .{self.name}")
        insist(m, not isinstance(values.type, Intercepted), f"a change to .{self.name}")
        append = partial(self._append, instance, m)
        lists.for_each(m, library.draining.drain(m, values), lambda _, each: m.split(each, append))

    def _remove(self, instance: Ref, m: Machine, value: Value) -> None:
        related = self._checked(m, value)
        insist(m, holds(m, "in", related, self.read(m, instance)), f"a change to .{self.name}")
        self._drop(m, instance, related)
        if back := self._back:
            back._drop(m, related, instance)

    def assign(self, m: Machine, instance: Ref, new: Value) -> None:
        def over(old: Value) -> None:
            if self.is_list:
                assert isinstance(old, Ref)
                insist(m, terms.eq(m.read(old, Items).length, 0), f"replacing .{self.name}")
                self._keep(m, instance, UNBOUND)  # it gets a new list
                self.read(m, instance)
                self._extend(instance, m, new)
            elif new is NULL:
                self._drop(m, instance, instance)
                if isinstance(old, Ref) and (back := self._back):
                    back._drop(m, old, instance)
            elif new is not old:
                self._append(instance, m, new)

        m.split(self.read(m, instance), over)
