"""All the code that may run from some starting points, whatever the inputs.

This is rapid type analysis: a virtual call runs the method that it names, and its overrides in the
classes that the reached code instantiates. Using a class runs its static initializers. Library code
runs the lambdas and overriding methods of the types that it is handed.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from covanalyze.languages.java.library.effects import UNLISTED, stores_by_handle
from covanalyze.languages.java.program import overrides, types
from covanalyze.languages.java.program.callbacks import Callbacks
from covanalyze.languages.java.program.classes import UserClass, UserField
from covanalyze.languages.java.program.functions import Lowered, UserMethod
from covanalyze.languages.java.program.initializers import initializers_of
from covanalyze.languages.java.program.library_uses import EVERY_TYPE, LibraryUse, is_plain
from covanalyze.languages.java.program.types import OBJECT, StaticType


class ReachableCode:
    """What may run, starting from `functions`.

    At the start there are objects of the classes `created`, and the `lambdas`. Library code already
    holds objects of the types `handed`. The classes `begun` are not initialized again, and without
    `initializes` no class is.
    """

    def __init__(
        self,
        functions: Iterable[Lowered] = (),
        created: Iterable[UserClass] = (),
        lambdas: Iterable[tuple[Lowered, StaticType]] = (),
        handed: Iterable[str] = (),
        begun: Iterable[UserClass] = (),
        initializes: bool = True,
    ) -> None:
        self.functions: dict[Lowered, None] = {}
        self.initialized: dict[UserClass, None] = dict.fromkeys(begun)
        self.created: dict[UserClass, None] = {}
        self.lambdas = dict(lambdas)
        self.fields: dict[UserField, None] = {}
        self.dependencies: list[UserClass] = []
        self.stored: dict[UserField, None] = {}
        self.library: list[LibraryUse] = []
        self._handed = set(handed)
        # Both by the qualified name of a type.
        self._virtual_calls: dict[str, dict[UserMethod, None]] = {}
        self._instances: dict[str, list[UserClass]] = {}
        self._handed_when_asked: dict[UserClass, int] = {}
        self._initializes = initializes
        self._waiting = list(functions)
        for cls in created:
            self._create(cls)
        while waiting := [it for it in (*self._waiting, *self._called_back()) if it not in self]:
            self._waiting = []
            for function in waiting:
                self._enter(function)

    def __contains__(self, function: object) -> bool:
        return function in self.functions

    def without_initializers(self, functions: Iterable[Lowered]) -> "ReachableCode":
        """What these functions run themselves, given the objects and lambdas that are made here."""
        return ReachableCode(functions, self.created, self.lambdas.items(), initializes=False)

    @property
    def harm(self) -> LibraryUse | None:
        """The first call that a test must not make for real."""
        return next((each for each in self.library if not each.effect.harmless), None)

    @cached_property
    def is_open(self) -> bool:
        """Whether it may run code that is not listed: through a call that is out of sight, or on
        an object that earlier code has left in a static field."""
        if any(each.effect is UNLISTED for each in self.library):
            return True
        own = next(iter(self.initialized), None)
        return bool(self._virtual_calls or self._handed) and any(
            field.static and field.owner is not own and not _holds_only_known_code(field)
            for field in self.fields
        )

    @cached_property
    def stores_by_handle(self) -> bool:
        """Whether it may assign a field that is not among `stored`."""
        return any(stores_by_handle(each.name) for each in self.library)

    def _enter(self, function: Lowered) -> None:
        if function in self:
            return
        self.functions[function] = None
        uses = function.uses
        self._waiting += [*uses.calls, *uses.virtual_calls]
        for method in uses.virtual_calls:
            self._call_virtually(method)
        self._handed |= uses.handed
        self.lambdas |= dict(uses.lambdas)
        self.fields |= dict.fromkeys(uses.fields)
        self.stored |= dict.fromkeys(uses.stored)
        self.library += uses.library
        self.dependencies += uses.dependencies
        for cls in uses.created:
            self._create(cls)
        for field in uses.fields:
            if field.static and field.compile_time.value is None:
                self._initialize(field.owner)
        if function.initializes:
            self._initialize(function.initializes)

    def _create(self, cls: UserClass) -> None:
        if cls not in self.created:
            self.created[cls] = None
            self._initialize(cls)
            self._waiting += cls.finalizers
            for name in cls.ancestors:
                self._instances.setdefault(name, []).append(cls)
                for method in self._virtual_calls.get(name, ()):
                    self._dispatch(method, cls)

    def _initialize(self, cls: UserClass) -> None:
        for each in initializers_of(cls).classes if self._initializes else ():
            if each not in self.initialized:
                self.initialized[each] = None
                self._waiting += initializers_of(each).steps

    def _call_virtually(self, method: UserMethod) -> None:
        calls = self._virtual_calls.setdefault(method.owner.qualified, {})
        if method not in calls:
            calls[method] = None
            for cls in self._instances.get(method.owner.qualified, ()):
                self._dispatch(method, cls)

    def _dispatch(self, method: UserMethod, cls: UserClass) -> None:
        if found := overrides.implementation(cls, method.called):
            self._waiting.append(found)

    def _called_back(self) -> Iterator[Lowered]:
        """The methods and lambdas that the types in use so far let other code run."""
        for cls in self.created:
            if self._handed_when_asked.get(cls) != len(self._handed):
                self._handed_when_asked[cls] = len(self._handed)
                yield from cls.analysis(Callbacks).given(self._handed)
        invoked = self._handed | self._virtual_calls.keys()
        invoked.discard(OBJECT.name)
        for function, type in self.lambdas.items():
            if function not in self.functions:
                interfaces = types.ancestors(type.upper.cls) if type.upper.cls else None
                if (
                    interfaces is None
                    or EVERY_TYPE in invoked
                    or not invoked.isdisjoint(interfaces)
                ):
                    yield function


def _holds_only_known_code(field: UserField) -> bool:
    """Whether it cannot hold an object or lambda that some other code has made."""
    return is_plain(field.declared) or field.node.kind == "enum_constant"
