"""Running a method's instructions: its locals, its operand stack, jumps and handlers.

Where a jump depends on the inputs, each side runs to the end of the method and the results merge.
"""

from collections.abc import Sequence
from functools import partial

from covanalyze.languages.java.library import INT
from covanalyze.languages.java.program.compiled import CompiledClass
from covanalyze.languages.java.program.functions import Lowered
from covanalyze.languages.java.semantics import objects, operators
from covanalyze.languages.java.semantics.bytecode import operations
from covanalyze.languages.java.semantics.bytecode.instructions import Instruction, Listing, targets
from covanalyze.languages.java.semantics.bytecode.operations import Operation
from covanalyze.languages.java.source.class_files import Member
from covanalyze.languages.java.source.declarations import split_descriptor
from covanalyze.symbolic import terms
from covanalyze.symbolic.machine import Machine
from covanalyze.symbolic.merge import Arrival
from covanalyze.symbolic.nodes import BoolTerm, Node
from covanalyze.symbolic.signals import PathEnded
from covanalyze.symbolic.values import NULL, Float, Int, Ref, Unmodelled, Value

# A call that takes more steps is not followed.
MOST_STEPS = 2_000
# A search drops the paths that turn on the inputs more often than this in one call.
_MOST_FORKS = 6
# How far after `a == b` a call of `equals` shows the test to be a shortcut.
_SHORTCUT_REACH = 24
# How many stack slots each form of `dup` copies, and how many it puts the copy under.
_COPIES = {"dup": (1, 0), "dup_x1": (1, 1), "dup_x2": (1, 2)}
_COPIES |= {"dup2": (2, 0), "dup2_x1": (2, 1), "dup2_x2": (2, 2)}


class _Unmade(Value):
    """What `new` gives, until its constructor has run."""

    __slots__ = ()


def is_wide(value: Value) -> bool:
    return isinstance(value, Int | Float) and value.type.name in ("long", "double")


def _start_of(stack: Sequence[Value], end: int, slots: int) -> int:
    """Where the values begin that fill so many of the JVM's slots before `end`."""
    while slots > 0:
        end -= 1
        slots -= 1 + is_wide(stack[end])
    return end


class Method:
    """A method's code, with each instruction linked when it is first run."""

    def __init__(self, cls: CompiledClass, member: Member) -> None:
        self.cls = cls
        self.name = f"{cls.name}.{member.name}()".replace(f"{cls.name}.<init>", f"new {cls.name}")
        self.listing = Listing(member)
        self._linked: dict[tuple[int, bool], Operation] = {}
        self._is_summary = member.name in ("toString", "hashCode")
        self._counts: dict[int, int] = {}

    def operation(self, instruction: Instruction, is_creation: bool = False) -> Operation:
        key = instruction.at, is_creation
        if key not in self._linked:
            self._linked[key] = (
                operations.creation(self.cls.classes, self.cls.file.reference(instruction.operand))
                if is_creation
                else operations.of(self.cls, instruction)
            )
        return self._linked[key]

    def argument_count(self, call: Instruction) -> int:
        if call.at not in self._counts:
            descriptor = self.cls.file.reference(call.operand).descriptor
            self._counts[call.at] = len(split_descriptor(descriptor)[0])
        return self._counts[call.at]

    def only_remembers(self, store: Instruction) -> bool:
        """Whether this `putfield` keeps the result of `toString` or `hashCode` for next time."""
        at = self.listing.index[store.at]
        if not (self._is_summary and at and at + 2 < len(self.listing.instructions)):
            return False
        stored, _, result, last = self.listing.instructions[at - 1 : at + 3]
        # Later calls must jump past the store, to the same result.
        is_skipped = any(result.at in targets(each) for each in self.listing.instructions[:at])
        is_result = stored.name == "load" and stored[1:] == result[1:] and last.name == "return"
        return is_skipped and is_result

    def is_shortcut(self, following: int) -> bool:
        """Whether the `==` before this index only spares a call of `equals` on its operand."""
        code, file = self.listing.instructions, self.cls.file
        operand, jump = code[following - 2 : following]
        target = self.listing.index[jump.operand]
        if_different = code[following:target] if jump.name == "if_acmpeq" else code[target:]
        is_used = False
        for each in if_different[:_SHORTCUT_REACH]:
            is_used |= each[1:] == operand[1:]
            if each.name == "invokevirtual" and file.reference(each.operand).name == "equals":
                return is_used
        return False


class Frame:
    """One call. It ends at a `return`, or before the instruction with the index `end`.

    `statics` holds the class's own static fields that its initializer is working on.
    """

    def __init__(self, m: Machine, method: Method, statics: dict[str, Value] | None = None) -> None:
        self._m = m
        self._method = method
        self._listing = method.listing
        self._statics = statics
        self._deadline = m.steps + MOST_STEPS * (1 if statics is None else 50)
        # The search is steered by the branches of a method that the project's code calls.
        caller = m.stack[-2] if len(m.stack) > 1 else None
        self._is_entry = (
            m.started
            and isinstance(caller, Lowered)
            and not (caller.owner and caller.owner.compiled)
        )
        self.end = len(self._listing.instructions)

    def run(self, index: int, stack: list[Value], local: list[Value], forks: int = 0) -> Value:
        m, instructions = self._m, self._listing.instructions
        while index != self.end:
            instruction = instructions[index]
            _, name, operand = instruction
            index += 1
            if name == "load":
                stack.append(local[operand])
            elif name == "store":
                local[operand] = stack.pop()
            elif name == "return":
                return stack.pop() if operand else NULL
            elif name[:2] == "if" or name in ("goto", "switch"):
                m.spend(1)
                if m.steps > self._deadline:
                    raise Unmodelled(self._method.name)
                ways = self._ways(instruction, index, stack)
                if len(ways) > 1:
                    return self._fork(ways, stack, local, forks)
                index = ways[0][1]
                if self._is_entry:
                    m.explored.add((self._method, (instruction.at, index)))
            elif not self._shuffle(instruction, stack, local):
                mark = len(m.throws)
                try:
                    self._operate(instruction, stack, local)
                except PathEnded:
                    return m.resume(self._handled(instruction.at, mark, local, forks))
                if len(m.throws) > mark and self._listing.handlers:
                    state = m.state
                    ends = self._handled(instruction.at, mark, local, forks)
                    m.state = state
                    m.arrive(partial(self.run, index, stack, local, forks + 1), ends)
                    return m.resume(ends)
        if stack:
            raise Unmodelled(self._method.name)
        return NULL

    def _shuffle(self, instruction: Instruction, stack: list[Value], local: list[Value]) -> bool:
        """Runs an instruction that involves nothing but the frame. False for any other."""
        _, name, operand = instruction
        if name in _COPIES:
            copied = _start_of(stack, len(stack), _COPIES[name][0])
            under = _start_of(stack, copied, _COPIES[name][1])
            stack[under:under] = stack[copied:]
        elif name in ("pop", "pop2"):
            del stack[_start_of(stack, len(stack), 1 + (name == "pop2")) :]
        elif name == "new":
            stack.append(_Unmade())
        elif name == "iinc":
            add = operators.binary("+", INT)
            local[operand[0]] = add(self._m, local[operand[0]], Int(operand[1], INT))
        elif name == "swap":
            stack.insert(-1, stack.pop())
        else:
            return name == "nop"
        return True

    def _operate(self, instruction: Instruction, stack: list[Value], local: list[Value]) -> None:
        if self._statics is not None and self._on_own_static(instruction, stack, self._statics):
            return
        # A run may not change an object that tests share. Without this store it does the same.
        is_shared = (
            instruction.name == "putfield" and isinstance(it := stack[-2], Ref) and it.shared
        )
        if is_shared and self._method.only_remembers(instruction):
            del stack[-2:]
            return
        self._m.steps += instruction.name[:6] == "invoke"
        unmade = self._unmade(instruction, stack)
        takes, model, gives = self._method.operation(instruction, unmade is not None)
        if takes > len(stack):
            raise Unmodelled(self._method.name)
        operands = stack[len(stack) - takes :]
        del stack[len(stack) - takes :]
        result = model(self._m, *operands)
        if unmade is not None:
            stack.pop()
            for values in (stack, local):
                values[:] = [result if each is unmade else each for each in values]
        elif gives:
            stack.append(result)

    def _unmade(self, instruction: Instruction, stack: Sequence[Value]) -> Value | None:
        """The new object, if the instruction calls its constructor."""
        if instruction.name != "invokespecial":
            return None
        receiver = stack[-1 - self._method.argument_count(instruction)]
        return receiver if isinstance(receiver, _Unmade) else None

    def _on_own_static(
        self, instruction: Instruction, stack: list[Value], statics: dict[str, Value]
    ) -> bool:
        if instruction.name not in ("getstatic", "putstatic"):
            return False
        file = self._method.cls.file
        owner, name, _ = file.reference(instruction.operand)
        if owner == file.name and instruction.name == "putstatic":
            statics[name] = stack.pop()
        elif owner == file.name and name in statics:
            stack.append(statics[name])
        else:
            return False
        return True

    def _ways(
        self, instruction: Instruction, following: int, stack: list[Value]
    ) -> list[tuple[BoolTerm, int]]:
        """Where control may go, each with its condition. The last is where it goes otherwise."""
        m, index = self._m, self._listing.index
        _, name, operand = instruction
        if name == "goto":
            return [(True, index[operand])]
        if name == "switch":
            value = operators.term(m, stack.pop(), INT)
            tests = [(terms.eq(value, case), index[at]) for case, at in operand[1].items()]
            otherwise = index[operand[0]]
        else:
            are_values = name[:7] == "if_acmp" and not any(isinstance(it, Ref) for it in stack[-2:])
            test, otherwise = operations.jumps(m, name, stack), following
            # Equal texts or boxes may or may not be one object. Here that makes no difference.
            if are_values and isinstance(test, Node) and self._method.is_shortcut(following):
                test = name == "if_acmpne"
            tests = [(test, index[operand])]
        ways: list[tuple[BoolTerm, int]] = []
        for test, target in tests:
            if (test := m.settle(test)) is True:
                return [*ways, (True, target)]
            ways += [] if test is False else [(test, target)]
        return [*ways, (True, otherwise)]

    def _fork(
        self, ways: list[tuple[BoolTerm, int]], stack: list[Value], local: list[Value], forks: int
    ) -> Value:
        if forks >= _MOST_FORKS:
            raise PathEnded
        (test, target), *others = ways
        taken = partial(self.run, target, stack.copy(), local.copy(), forks + 1)
        return self._m.branch(test, taken, partial(self._fork, others, stack, local, forks))

    def _handled(self, at: int, mark: int, local: list[Value], forks: int) -> list[Arrival]:
        """Passes to their handlers the exceptions that the instruction at this offset has thrown.
        Gives the paths on which the method then returns."""
        m = self._m
        handlers = [each for each in self._listing.handlers if each.start <= at < each.end]
        ends: list[Arrival] = []
        if not handlers:
            return ends

        def dispatch(error: Value, number: int) -> Value:
            if number == len(handlers):
                m.throw(error)
            _, _, target, name = handlers[number]
            classes = self._method.cls.classes
            fits = name is None or objects.is_instance(m, error, classes.type_named(name))
            start = self._listing.index[target]
            handle = partial(self.run, start, [error], local.copy(), forks + 1)
            return m.branch(fits, handle, partial(dispatch, error, number + 1))

        thrown = m.throws[mark:]
        del m.throws[mark:]
        for state, error in thrown:
            m.state = state
            m.arrive(partial(dispatch, error, 0), ends)
        return ends


def method_of(cls: CompiledClass, member: Member) -> Method:
    """Raises `BadClassFile`."""
    methods = cls.analysis(_decoded_methods)
    if member not in methods:
        methods[member] = Method(cls, member)
    return methods[member]


def _decoded_methods(cls: CompiledClass) -> dict[Member, Method]:
    return {}
