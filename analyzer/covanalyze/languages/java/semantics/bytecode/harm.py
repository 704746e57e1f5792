"""Whether a test may call a dependency's method for real, where no row's run has followed it.

The effect table decides if it lists the method. Otherwise all the bytecode that the method may
reach is searched for a call that the table does not show to be harmless. As in `reachability.py`,
a virtual call reaches its overrides in the classes that the reached code instantiates.
"""

from collections.abc import Iterator

from covanalyze.base import clock
from covanalyze.languages.java.library import JdkMember, effects
from covanalyze.languages.java.program.compiled import CompiledClass, CompiledMethod, Routine
from covanalyze.languages.java.semantics.bytecode import linking
from covanalyze.languages.java.semantics.bytecode.frames import method_of
from covanalyze.languages.java.source import class_files
from covanalyze.languages.java.source.class_files import BadClassFile, Reference

# A method that reaches more than so many is not shown to be harmless.
_MOST_METHODS = 600
# The JDK may call these on any object that it is given.
_CALLED_BACK = ("equals", "hashCode", "toString", "compareTo", "compare", "iterator", "run", "call")
_CLINIT = "<clinit>", "()V"


class _Harm(Exception):
    """The search has met something that may have an outside effect."""


class _Search:
    def __init__(self, start: CompiledMethod) -> None:
        self._classes = start.owner.classes
        self._seen: set[CompiledMethod | Routine] = set()
        self._waiting: list[CompiledMethod | Routine] = [start]
        self._created = {start.owner}
        self._called = set(_CALLED_BACK)

    def run(self) -> None:
        while self._waiting:
            while self._waiting:
                self._enter(self._waiting.pop())
            self._waiting += [each for each in self._overrides() if each not in self._seen]

    def _overrides(self) -> Iterator[CompiledMethod | Routine]:
        ancestors = (each.cls for made in self._created for each in made.ancestors.values())
        for cls in {each for each in ancestors if isinstance(each, CompiledClass)}:
            named = (it for (name, _), it in cls.file.methods.items() if name in self._called)
            yield from (cls.function(member) for member in named if member.code)

    def _enter(self, function: CompiledMethod | Routine) -> None:
        if function in self._seen:
            return
        self._seen.add(function)
        if isinstance(function, CompiledMethod) and function.use.effect is not effects.UNLISTED:
            return self._judge(function.use.effect)
        is_native = not (function.member.code or function.member.flags & class_files.ABSTRACT)
        if is_native or len(self._seen) > _MOST_METHODS:
            raise _Harm
        file = function.owner.file
        for _, name, operand in method_of(function.owner, function.member).listing.instructions:
            if name == "invokedynamic":
                arguments = map(file.entry, file.bootstrap_methods[file.entry(operand)[1]][1])
                for _, _, index in (it for it in arguments if it[0] == class_files.METHOD_HANDLE):
                    self._call(file.reference(index))
            elif name.startswith("invoke"):
                self._call(file.reference(operand))
            elif name == "getstatic":
                # The object there may be of any class that the initializer makes.
                cls = self._classes.type_of(file.reference(operand).owner).cls
                if isinstance(cls, CompiledClass) and (member := cls.file.methods.get(_CLINIT)):
                    self._waiting.append(cls.function(member))

    def _judge(self, effect: effects.Effect) -> None:
        if not effect.harmless:
            raise _Harm

    def _call(self, reference: Reference) -> None:
        if reference.owner[0] == "[" or reference.name == "clone":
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
def _search(method: CompiledMethod) -> bool:
    try:
        _Search(method).run()
    except (_Harm, BadClassFile):
        return False
    return True


def is_harmless(method: CompiledMethod) -> bool:
    return method.analysis(_search)
