"""Whether a test may call a dependency's method for real, where no row's run has followed it.

The effect table decides if it lists the method. Otherwise all the bytecode that the method may
reach is searched for a call that the table does not show to be harmless. As in `reachability.py`,
a virtual call reaches its overrides in the classes that the reached code instantiates.
"""

from collections.abc import Iterable, Iterator, Sequence

from covanalyze.base import clock
from covanalyze.languages.java.library import JdkClass, JdkMember, effects
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledMethod, Routine
from covanalyze.languages.java.semantics.bytecode import linking
from covanalyze.languages.java.semantics.bytecode.frames import method_of
from covanalyze.languages.java.semantics.bytecode.mentions import INITIALIZER, methods_used
from covanalyze.languages.java.source import class_files
from covanalyze.languages.java.source.class_files import BadClassFile, Member, Reference

# A method that reaches more than so many is not shown to be harmless.
_MOST_METHODS = 600
# The JDK may call these on any object that it is given.
_CALLED_BACK = ("equals", "hashCode", "toString", "finalize")
_STANDARD_INPUT = "java/lang/System", "in"


class _Harm(Exception):
    """The search has met something that may have an outside effect."""


def _with_ancestors(cls: CompiledClass) -> Iterator[CompiledClass]:
    return (each.cls for each in cls.ancestors.values() if isinstance(each.cls, CompiledClass))


def _is_called_unseen(made: CompiledClass, method: Member) -> bool:
    """Whether it may override a method that is called by code which the search does not read."""
    if method.flags & (class_files.STATIC | class_files.PRIVATE) or method.name == "<init>":
        return False
    for above in (each.cls for each in made.ancestors.values()):
        if isinstance(above, CompiledClass):
            listed = above.by_name.get(method.name, ())
            if any(it.use.effect.harmless for it in listed if isinstance(it, CompiledMethod)):
                return True
        elif not isinstance(above, JdkClass) or above.declared(method.name):
            return True
    return False


class _Search:
    def __init__(self, starts: Sequence[CompiledMethod], read: Iterable[UserClass]) -> None:
        self._classes = starts[0].owner.classes
        self._seen: set[CompiledMethod | Routine] = set()
        self._waiting: list[CompiledMethod | Routine] = [*starts]
        self._most = _MOST_METHODS * len(starts)
        self._created = {each.owner for each in starts}
        self._called = {*_CALLED_BACK, *(each.member.name for each in starts)} - {"<init>"}
        for cls in read:
            self._initialize(cls)

    def run(self) -> None:
        while self._waiting:
            while self._waiting:
                self._enter(self._waiting.pop())
            self._waiting += [each for each in self._overrides() if each not in self._seen]

    def _overrides(self) -> Iterator[CompiledMethod | Routine]:
        for made in self._created:
            for cls in _with_ancestors(made):
                yield from (
                    cls.function(each)
                    for each in cls.file.methods.values()
                    if not each.flags & (class_files.ABSTRACT | class_files.STATIC)
                    if each.name in self._called or _is_called_unseen(made, each)
                )

    def _initialize(self, cls: object) -> None:
        """The objects in its static fields may be of any class that an initializer makes."""
        for each in _with_ancestors(cls) if isinstance(cls, CompiledClass) else ():
            if member := each.file.methods.get(INITIALIZER):
                self._waiting.append(each.function(member))

    def _enter(self, function: CompiledMethod | Routine) -> None:
        if function in self._seen:
            return
        self._seen.add(function)
        if isinstance(function, CompiledMethod) and function.use.effect is not effects.UNLISTED:
            return self._judge(function.use.effect)
        is_native = not (function.member.code or function.member.flags & class_files.ABSTRACT)
        if is_native or len(self._seen) > self._most:
            raise _Harm
        self._initialize(function.owner)
        file = function.owner.file
        code = method_of(function.owner, function.member).listing.instructions
        for reference in methods_used(file, code):
            self._call(reference)
        for _, name, operand in code:
            if name in ("getstatic", "putstatic"):
                field = file.reference(operand)
                if field[:2] == _STANDARD_INPUT:
                    raise _Harm
                self._initialize(self._classes.type_of(field.owner).cls)

    def _judge(self, effect: effects.Effect) -> None:
        if not effect.harmless:
            raise _Harm

    def _call(self, reference: Reference) -> None:
        if reference.owner[0] == "[":
            return
        self._called |= {reference.name} - {"<init>"}
        callee = linking.find_method(self._classes, reference)
        if isinstance(callee, CompiledMethod | Routine):
            self._waiting.append(callee)
            self._created |= {callee.owner} if reference.name == "<init>" else set()
        elif isinstance(callee, JdkMember):
            self._judge(callee.effect)
        else:
            name = reference.name.replace("<init>", "new")
            self._judge(effects.effect_of(f"{reference.owner.replace('/', '.')}.{name}("))


@clock.stopped()
def _search(methods: Sequence[CompiledMethod], read: Iterable[UserClass]) -> bool:
    try:
        _Search(methods, read).run()
    except (_Harm, BadClassFile, LookupError, ValueError):  # the last two come from damaged code
        return False
    return True


def _answers(cls: CompiledClass) -> dict[frozenset[object], bool]:
    return {}


def are_harmless(methods: Iterable[CompiledMethod], read: Sequence[UserClass] = ()) -> bool:
    """Together: one may make the object whose override another then calls. So may the initializer
    of a class whose static fields are `read`."""
    starts = list(dict.fromkeys(methods))
    answers, key = starts[0].owner.analysis(_answers), frozenset[object]([*starts, *read])
    if key not in answers:
        answers[key] = _search(starts, read)
    return answers[key]
