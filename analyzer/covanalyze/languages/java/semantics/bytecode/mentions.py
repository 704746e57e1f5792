"""Where a dependency's code uses the static fields of one of its classes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, takewhile

from covanalyze.languages.java.globals.mentions import WRITERS
from covanalyze.languages.java.program.compiled import CompiledClass
from covanalyze.languages.java.semantics.bytecode.frames import method_of
from covanalyze.languages.java.semantics.bytecode.instructions import Instruction
from covanalyze.languages.java.source import class_files
from covanalyze.languages.java.source.class_files import ClassFile, Member, Reference
from covanalyze.languages.java.source.declarations import split_descriptor

INITIALIZER = "<clinit>", "()V"
# How many values an instruction takes from the stack, and how many it puts there.
_EFFECTS = dict.fromkeys(("load", "const", "ldc", "aconst_null", "getstatic", "new", "dup"), (0, 1))
_EFFECTS |= dict.fromkeys(("getfield", "checkcast", "convert", "negate", "arraylength"), (1, 1))
_EFFECTS |= dict.fromkeys(("newarray", "anewarray", "instanceof"), (1, 1))
_EFFECTS |= dict.fromkeys(("binary", "compare", "array_load"), (2, 1))
_EFFECTS |= {"array_store": (3, 0), "putfield": (2, 0), "iinc": (0, 0), "dup2": (0, 2)}


def methods_used(file: ClassFile, code: Iterable[Instruction]) -> Iterator[Reference]:
    """Those that it calls, and those that it makes lambdas of."""
    for _, name, operand in code:
        if name == "invokedynamic":
            arguments = map(file.entry, file.bootstrap_methods[file.entry(operand)[1]][1])
            handles = (each for each in arguments if each[0] == class_files.METHOD_HANDLE)
            references = (file.reference(index) for _, _, index in handles)
            yield from (each for each in references if each.descriptor.startswith("("))
        elif name.startswith("invoke"):
            yield file.reference(operand)


def _effect(file: ClassFile, instruction: Instruction) -> tuple[int, int] | None:
    _, name, operand = instruction
    if not name.startswith("invoke"):
        return _EFFECTS.get(name)
    parameters, result = split_descriptor(file.name_and_type(file.entry(operand)[2])[1])
    return len(parameters) + (name in ("invokevirtual", "invokespecial")), result != "V"


def _is_written(file: ClassFile, later: Iterable[Instruction]) -> bool:
    """Whether these instructions seem to change the object on top of the stack, or a part of it."""
    above = 0
    for each in later:
        if (effect := _effect(file, each)) is None:
            return False
        takes, gives = effect
        if takes <= above:
            above += gives - takes
        elif takes > above + 1 or each.name == "invokestatic":
            return False  # it is only an argument
        elif each.name == "invokevirtual" and WRITERS.fullmatch(file.reference(each.operand).name):
            return True
        elif not gives:
            return each.name in ("array_store", "putfield")
        else:
            above = 0  # the result may be a part of it
    return False


class Mentions:
    def __init__(self, cls: CompiledClass) -> None:
        self._cls = cls

    def fields(self, user: CompiledClass, code: Iterable[Instruction], kind: str) -> set[str]:
        """Those that the instructions of this kind name, in code of the class `user`."""
        named = (user.file.reference(each.operand) for each in code if each.name == kind)
        return {each.name for each in named if each.owner == self._cls.file.name}

    def reached(self, code: Sequence[Instruction]) -> set[str]:
        """Those read by the methods that its own code calls, in any class that names this one."""
        cls, found, seen = self._cls, set[str](), set[Member]()
        waiting = list(methods_used(cls.file, code))
        while waiting:
            reference = waiting.pop()
            user = cls.classes.find(reference.owner)
            method = user.file.methods.get(reference[1:]) if user else None
            if user and method and method not in seen and user.file.mentions(cls.file.name):
                seen.add(method)
                inner = method_of(user, method).listing.instructions
                found |= self.fields(user, inner, "getstatic")
                waiting += methods_used(user.file, inner)
        return found

    def _nest(self) -> Iterator[CompiledClass]:
        """The classes that were declared in one top-level class with it, and name it."""
        own, find = self._cls.file.name, self._cls.classes.find
        top = own.partition("$")[0]
        waiting, seen = [top, own], set[str]()
        while waiting:
            if (name := waiting.pop()) in seen or (cls := find(name)) is None:
                continue
            seen.add(name)
            waiting += (
                it for it, nesting in cls.file.member_classes.items() if nesting.outer == name
            )
            waiting += takewhile(find, (f"{name}${number}" for number in count(1)))
            if cls.file.mentions(own):
                yield cls

    def _other_code(self, name: str) -> Iterator[tuple[CompiledClass, Sequence[Instruction]]]:
        """The methods that may use this field, but for its class's initializer."""
        initializer = self._cls.file.methods.get(INITIALIZER)
        for user in (each for each in self._nest() if each.file.mentions(name)):
            methods = (each for each in user.file.methods.values() if each is not initializer)
            yield from ((user, method_of(user, each).listing.instructions) for each in methods)

    def is_assigned(self, name: str) -> bool:
        return any(name in self.fields(*each, "putstatic") for each in self._other_code(name))

    def seems_changed(self, name: str) -> bool:
        """Whether a method changes the field's object. Any initializer may have called it."""
        return any(
            name in self.fields(user, [each], "getstatic")
            and _is_written(user.file, code[at + 1 :])
            for user, code in self._other_code(name)
            for at, each in enumerate(code)
        )
