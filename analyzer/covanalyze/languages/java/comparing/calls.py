"""Translating calls: as actions, as the body of a helper, or not at all if they only log."""

import re
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Sequence

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.ir.uninterpreted import Effect, Operation, Sort
from covanalyze.languages.java.comparing import evidence, operations
from covanalyze.languages.java.comparing.operations import NULL_ERROR, Operand, type_key
from covanalyze.languages.java.comparing.places import Places
from covanalyze.languages.java.library import effects
from covanalyze.languages.java.program import overloads, types
from covanalyze.languages.java.program.classes import UserClass
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import BOOLEAN, UNKNOWN, StaticType
from covanalyze.languages.java.semantics import logs
from covanalyze.languages.java.syntax.tree import COMMENTS, Syntax

# Methods without arguments that, by their contracts, change nothing and fail only on null.
_QUERIES = re.compile(
    r"java\.lang\.String\.(length|isEmpty|isBlank)|java\.util\.Optional\.(isPresent|isEmpty)"
    r"|java\.util\.(Collection|(Array|Linked|Hash|LinkedHash|Tree)?(List|Set|Map))\.(size|isEmpty)"
    r"|[\w.]*(Throwable|Exception)\.getMessage|java\.lang\.Class\.get(Simple)?Name"
    r"|java\.[\w.]+\.getClass"
)
_LAMBDAS = ("lambda_expression", "method_reference")


def tokens(node: Syntax) -> Iterator[Syntax]:
    """Comments aside. A literal is one token."""
    parts = () if node.kind.endswith("_literal") and node.kind != "class_literal" else node.tokens
    if not parts and node.kind not in COMMENTS:
        yield node
    for each in parts:
        yield from tokens(each)


class Calls(Places):
    @abstractmethod
    def converted(self, node: Syntax, type: StaticType) -> Operand: ...

    @abstractmethod
    def inlined(self, helper: UserMethod, arguments: Sequence[u.Expr]) -> u.Expr: ...

    def arguments(self, node: Syntax) -> list[u.Expr]:
        written = node["arguments"].children
        if any(each.bare.kind == "this" for each in written):
            self.mention_members(self.cls)
        return [self.value(each).expr for each in written]

    def call(self, node: Syntax) -> Operand:
        name, result = node["name"].text, self.type_of(node)
        receiver, owner = self._receiver(node)
        count, is_direct = len(node["arguments"].children), not node.child("super")
        if receiver and is_direct and not count and _QUERIES.fullmatch(f"{owner.name}.{name}"):
            self.shared.mentions.add(name)
            effect = Effect.PURE if owner == types.STRING else Effect.READS
            query = Operation(name, effect, None, NULL_ERROR, operations.sort_of(result))
            return Operand(u.apply(query, receiver.expr), result)
        named = overloads.methods_of(owner, name)
        fitting = [each for each in named if each.varargs or len(each.parameters) == count]
        if len(fitting) == 1 and is_direct and (known := self._known(node, receiver, fitting[0])):
            return known
        if receiver and self._is_logger(owner) and logs.LEVEL_QUERY.fullmatch(name):
            level = Operation(("log level", name), Effect.READS, sort=Sort.BOOL)
            return Operand(u.apply(level, *self.arguments(node)), BOOLEAN)
        self.shared.mentions.update([name, u.ANY_NAME] if name == "invoke" else [name])
        is_inherited = not any(
            isinstance(it.target, UserMethod) and not it.target.is_external for it in named
        )
        if receiver and receiver.expr == self.this().expr and is_inherited:
            self.mention_members(
                self.cls
            )  # a library's method may call those that override its own
        explicit = node.child("type_arguments")
        key: Hashable = (
            (self.cls.qualified, "super") if not is_direct else None,
            type_key(owner),
            name,
            tuple(type_key(self.resolve(each)) for each in (explicit.children if explicit else ())),
            self.imports_of(name) if not (named or node.get("object")) else None,
            type_key(result),
        )
        is_static = bool(fitting) and all(each.static for each in fitting)
        if is_static and receiver and receiver.expr == self.this().expr:
            receiver = None
        operation = u.action(key, receiver is None)._replace(sort=operations.sort_of(result))
        if receiver is None:
            return Operand(u.apply(operation, *self.arguments(node)), result)
        if fitting and not any(each.static for each in fitting):
            operation = operation._replace(null_error=NULL_ERROR)
        return Operand(u.apply(operation, receiver.expr, *self.arguments(node)), result)

    def _receiver(self, node: Syntax) -> tuple[Operand | None, StaticType]:
        """The object, unless it is a class that is named; and the type that has the method."""
        name, target = node["name"].text, node.get("object")
        if node.child("super"):
            if target and target.kind != "super":
                raise Unsupported(node.shown, node.line)
            return self.this(), self.cls.supertypes[0]
        if target is None:
            own = (
                it for it in self.cls.enclosing() if overloads.methods_of(types.own_type(it), name)
            )
            cls = next(own, None)
            found = overloads.methods_of(types.own_type(cls), name) if cls else []
            in_sight = all(map(types.in_sight, self.cls.enclosing()))
            is_static = all(each.static for each in found) if found else in_sight
            return None if is_static or self.method.static else self.this(cls), types.own_type(
                cls or self.cls
            )
        meant = self.meaning(target)
        if isinstance(meant, StaticType):
            self.shared.mentions.add(meant.simple.rpartition(".")[2])
            return None, meant
        receiver = self.value_of(meant)
        # Lowering has inferred the type of a lambda's parameter.
        type = self.type_of(target.bare) if receiver.type == UNKNOWN else receiver.type
        return Operand(receiver.expr, type), type

    def _known(self, node: Syntax, receiver: Operand | None, called: Signature) -> Operand | None:
        """A call that need not be an action, of the one method that fits."""
        target = called.target
        if not isinstance(target, UserMethod):
            return None
        is_own = receiver is not None and receiver.expr == self.this().expr
        if receiver and (field := self.evidence.field_returned_by(target)):
            read = self.value_of(self.field(field, receiver))
            # Another object may be a proxy, whose own fields are empty.
            through = Operation("through a getter", sort=operations.sort_of(read.type))
            return read if is_own else Operand(u.apply(through, read.expr), read.type)
        is_direct = is_own or (called.static and not receiver)
        if not (self.shared.wants_inlined(called.name) and is_direct and self._is_helper(target)):
            return None
        pairs = zip(node["arguments"].children, target.formal_types, strict=True)
        arguments = [self.converted(each, type).expr for each, type in pairs]
        return Operand(self.inlined(target, arguments), target.result)

    def _is_helper(self, method: UserMethod) -> bool:
        """Whether a call runs just its body, with the types that are written there."""
        owner = method.owner
        if method.called.varargs or method.locks or evidence.has_annotations(method):
            return False
        if not method.node.get("body") or method.generated or owner.is_library:
            return False
        if method.variables or (owner.variables and owner is not self.cls and not method.static):
            return False
        if not evidence.is_final(method) and self.shared.may_be_hook(
            method.simple, owner.unit.path
        ):
            return False
        return self.evidence.is_never_overridden(method) and self.shared.has_room_for(method)

    def _is_logger(self, type: StaticType) -> bool:
        names = [type.name, *(f"{package}.{type.name}" for package in self.unit.wildcards)]
        return any(map(effects.LOGGERS.fullmatch, names)) and not logs.is_own_class(type.cls)

    def logged(self, node: Syntax) -> u.Expr | None:
        """What is left of a call that logs: its arguments may fail, or have effects."""
        target = node.get("object") if node.kind == "method_invocation" else None
        if not (target and effects.LOG_METHODS.fullmatch(node["name"].text)) or node.child("super"):
            return None
        receiver, type = self._receiver(node)
        written = node["arguments"].children
        if not (receiver and self._is_logger(type)) or any(
            it.bare.kind in _LAMBDAS for it in written
        ):
            return None
        return u.do(receiver.expr, *(self.value(each).expr for each in written), u.NULL)

    def creation(self, node: Syntax) -> Operand:
        type, first = self.resolve(node["type"]), node.children[0]
        if node.tokens[0].kind != "new" or first.kind == "type_arguments":
            raise Unsupported("this form of `new`", node.line)
        self.shared.mentions.add(type.simple.rpartition(".")[2])
        self.mention_members(type.cls)
        # An inner class takes its outer instance, and one out of sight may be inner.
        is_inner = isinstance(type.cls, UserClass) and type.cls.inner
        body = node.child("class_body")
        operands = [self.this().expr] if (is_inner or body) and not self.method.static else []
        key: list[Hashable] = ["new", type_key(type)]
        if body:
            text, captured = self.verbatim(body)
            # Its type arguments are kept at run time, which a `TypeReference` relies on.
            key, operands = [*key, operations.whole_type(type), text], operands + captured
        operation = u.action(*key)._replace(sort=Sort.OBJECT)
        made = u.apply(operation, *operands, *self.arguments(node))
        known = self.type_of(node)
        return Operand(made, UNKNOWN if body else known if known.name == type.name else type)

    def verbatim(self, node: Syntax) -> tuple[Hashable, list[u.Expr]]:
        """Code that is not translated, and the locals that it may capture."""
        words = [each.text for each in tokens(node)]
        names = dict.fromkeys(it.text for it in node.descendants("identifier", "type_identifier"))
        self.shared.mentions.update(names)
        known = [(self.method.find_type(name), self.imports_of(name)) for name in names]
        meanings = [(type and type_key(type), imports) for type, imports in known]
        captured = [name for name in names if name in self.locals]
        key = self.cls.qualified, *words, *meanings, *captured
        return key, [u.Load(self.locals[name].name) for name in captured]

    def method_reference(self, node: Syntax) -> Operand:
        first, name = node.children[0], node.tokens[-1].text
        if node.child("type_arguments") or node.child("super"):
            raise Unsupported(node.shown, node.line)
        is_type = first.kind.endswith(("_type", "type_identifier"))
        if is_type and first.text.partition(".")[0] in self.locals:
            raise Unsupported(node.shown, node.line)
        owner = self.resolve(first) if is_type else self.meaning(first)
        self.shared.mentions.add(name)
        if not isinstance(owner, StaticType):
            bound = Operation(("::", name), null_error=NULL_ERROR, sort=Sort.OBJECT, allocates=True)
            return Operand(u.apply(bound, self.value_of(owner).expr), UNKNOWN)
        if name == "new" or is_type:
            self.shared.mentions.update(owner.name.split("."))
            self.mention_members(owner.cls)
        named = Operation(("::", type_key(owner), name), sort=Sort.OBJECT, allocates=True)
        return Operand(u.apply(named), UNKNOWN)
