"""Translating calls: as actions, as the body of a helper, or not at all if they only log."""

import ast
import re
import string
from abc import abstractmethod
from collections.abc import Mapping, Sequence

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.ir.uninterpreted import Effect, Operation, Sort
from covanalyze.languages.common.comparing import any_of
from covanalyze.languages.python.comparing import evidence, operations
from covanalyze.languages.python.comparing.expressions import Expressions
from covanalyze.languages.python.program import functions, names
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.program.modules import ModuleValue
from covanalyze.languages.python.source.project import module_of
from covanalyze.languages.python.source.stores import last_name
from covanalyze.languages.python.syntax.scopes import parent, scope_of, variable_of

_PERCENT_FIELD = re.compile(r"(%.?)", re.DOTALL)


def _is_spread(node: ast.Call) -> bool:
    starred = any(isinstance(each, ast.Starred) for each in node.args)
    return starred or any(each.arg is None for each in node.keywords)


def _is_cls(node: ast.expr) -> bool:
    """Whether it is the receiver of a class method."""
    variable = variable_of(node) if evidence.class_of_self(node) else None
    return variable is not None and functions.defined_by(variable.scope.node).kind == "class"


def _bound(helper: Def, count: int, keywords: Sequence[str | None]) -> Mapping[str, int] | None:
    """The index of the argument that each parameter gets. None if the call does not fit."""
    taken = helper.plain
    positional = [each.name for each in taken if each.role == "positional"]
    by_keyword = {each.name for each in taken[helper.positional_only :]} - {*positional[:count]}
    if count > len(positional) or any(each.role.endswith("star") for each in taken):
        return None
    given = {name: at for at, name in enumerate([*positional[:count], *map(str, keywords)])}
    defaults = (helper.default_nodes.get(each.name) for each in taken if each.name not in given)
    has_defaults = all(each and evidence.is_literal(each) for each in defaults)
    return given if has_defaults and by_keyword.issuperset(keywords) else None


class Calls(Expressions):
    @abstractmethod
    def inlined(self, helper: Def, arguments: Mapping[str, u.Expr]) -> u.Expr: ...

    def call(self, node: ast.Call, is_awaited: bool = False) -> u.Expr:
        if self.shared.wants_inlined(
            evidence.as_written(last_name(node.func), node)
        ) and not _is_spread(node):
            cls = (
                self.class_of_self(node.func.value)
                if isinstance(node.func, ast.Attribute)
                else None
            )
            helper = self.evidence.helper(node.func, cls)
            if helper and helper.is_async == is_awaited and (body := self._inline(helper, node)):
                return body
        made = self._built_in(node) or self._action(node)
        return u.apply(u.action("Await"), made) if is_awaited else made

    def _arguments(self, node: ast.Call) -> list[u.Expr]:
        named = (
            self.value(it.value) if it.arg else self.spread(it.value)[1] for it in node.keywords
        )
        return [*map(self.value, node.args), *named]

    def _action(self, node: ast.Call) -> u.Expr:
        func, keywords = node.func, [each.arg for each in node.keywords]
        if not isinstance(func, ast.Attribute) or not self._is_method(func):
            return u.apply(u.action("call", *keywords), self.value(func), *self._arguments(node))
        self.mention(func.attr, func)
        if (cls := evidence.class_of_self(func.value)) and not cls.method(func.attr):
            self.mention_members(cls)  # a library's method may call those that override its own
        receiver = u.NonNull(self.value(func.value), operations.ATTRIBUTE_ERROR)
        return u.apply(
            operations.method_call(func.attr, keywords), receiver, *self._arguments(node)
        )

    def _is_method(self, func: ast.Attribute) -> bool:
        """Whether it makes no difference that it is looked up before the arguments are evaluated.

        It does if it is a field or a property, or if the code expects that it may be missing.
        """
        stores = module_of(func).attributes.get(func.attr, ())
        is_field = any(isinstance(each.ctx, ast.Store) for each in stores)
        if is_field or self.evidence.may_be_property(func):
            return False
        handlers = self.root.scope.all(ast.ExceptHandler) + scope_of(func).all(ast.ExceptHandler)
        caught = {last_name(it) for each in handlers if each.type for it in ast.walk(each.type)}
        is_in_module = isinstance(names.static(func.value), ModuleValue) or names.dotted(func)
        return operations.ATTRIBUTE_ERROR not in caught and not is_in_module

    def _built_in(self, node: ast.Call) -> u.Expr | None:
        if _is_spread(node):
            return None
        match node.func:
            case ast.Attribute(ast.Constant(str(template)), "format"):
                return self._format(template, node)
            case ast.Attribute(logger, "isEnabledFor") if evidence.is_logger(logger):
                level = Operation("log level", Effect.READS, sort=Sort.BOOL)
                return u.apply(level, *self._arguments(node))
        if node.keywords or not isinstance(node.func, ast.Name):
            return None
        match names.dotted(node.func), node.args:
            case "len", [sized]:
                return u.apply(operations.LENGTH, self.value(sized))
            case "bool", [tested]:
                return self.test(tested)
            case "str" | "repr" as name, [shown]:
                return operations.formatted(self.value(shown), name[0])
            case "list" | "dict" | "set" as name, []:
                return operations.empty(name)
            case "isinstance", [tested, listed]:
                store, load = self.shared.kept(self.value(tested))
                options = listed.elts if isinstance(listed, ast.Tuple) else [listed]
                if all(map(names.static, options)):
                    tests = [
                        u.apply(operations.INSTANCE_OF, load, self.value(it)) for it in options
                    ]
                    return u.do(store, any_of(tests))
            case "super", []:
                return self._super(node)
            case "vars" | "dir", []:
                raise Unsupported("a look at the locals", node.lineno)
        return None

    def _super(self, node: ast.Call) -> u.Expr:
        scope = scope_of(node)
        method = functions.defined_by(scope.node) if scope is scope.function else None
        receiver = scope.variables.get(method.receiver or "") if method else None
        if not (method and method.owner and receiver) or receiver.in_cell:
            raise Unsupported("super()", node.lineno)
        self.shared.mentions.update(each.simple_name for each in method.owner.lineage[1:])
        if method.owner.outside_bases and getattr(parent(node), "attr", "") != "__init__":
            self.mention_members(method.owner)
        key = "super", method.module.name, method.owner.name
        return u.apply(Operation(key, sort=Sort.OBJECT), u.Load(receiver))

    def _inline(self, helper: Def, node: ast.Call) -> u.Expr | None:
        written = [*node.args, *(each.value for each in node.keywords)]
        count, name = len(node.args), helper.simple_name
        if helper.owner and name[0] != "_" and self.shared.may_be_hook(name, helper.module.path):
            return None
        if isinstance(node.func, ast.Attribute) and helper.kind in ("method", "class"):
            if not self.class_of_self(node.func.value) or _is_cls(node.func.value) != (
                helper.kind == "class"
            ):
                return None
            written, count = [node.func.value, *written], count + 1
        given = _bound(helper, count, [each.arg for each in node.keywords])
        if given is None or not self.shared.has_room_for(helper):
            return None
        kept = [self.shared.kept(self.value(each)) for each in written]
        arguments = {
            each.name: kept[given[each.name]][1]
            if each.name in given
            else self.value(helper.default_nodes[each.name])
            for each in helper.plain
        }
        outer = self.receivers
        passed = {
            helper.scope.variables[name]: self.class_of_self(written[at])
            for name, at in given.items()
            if not _is_cls(written[at])
        }
        self.receivers = {it: cls for it, cls in passed.items() if cls and len(it.bindings) == 1}
        body = self.inlined(helper, arguments)
        self.receivers = outer
        return u.do(*(store for store, _ in kept), body)

    # Texts

    def _format(self, template: str, node: ast.Call) -> u.Expr | None:
        """`"{}".format(x)`, as the f-string that does the same."""
        keys = [*map(str, range(len(node.args))), *(str(each.arg) for each in node.keywords)]
        try:
            fields = list(string.Formatter().parse(template))
        except ValueError:
            return None
        written = [name for _, name, _, _ in fields if name is not None]
        used = [name or str(written[:at].count("")) for at, name in enumerate(written)]
        is_mixed = "" in written and any(map(str.isdigit, written))
        if is_mixed or not {*used} <= {*keys} or any("{" in (it[2] or "") for it in fields):
            return None
        if any(flag not in (None, "s", "r", "a") for *_, flag in fields):
            return None
        kept = dict(zip(keys, map(self.shared.kept, self._arguments(node)), strict=True))
        pieces: list[u.Expr] = []
        for text, name, layout, flag in fields:
            pieces.append(operations.literal(text))
            if name is not None:
                spec = operations.literal(layout) if layout else None
                pieces.append(operations.formatted(kept[used.pop(0)][1], flag or "", spec))
        return u.do(*(store for store, _ in kept.values()), operations.joined(pieces))

    def percent_format(self, node: ast.BinOp) -> u.Expr | None:
        """`"%s" % x` in pieces, since whether it fails does not depend on the rest of the text."""
        match node:
            case ast.BinOp(ast.Constant(str(template)), ast.Mod(), right):
                parts = _PERCENT_FIELD.split(template)
            case _:
                return None
        items, fields = right.elts if isinstance(right, ast.Tuple) else [right], parts[1::2]
        if len(fields) != len(items) or not {*fields} <= {"%s", "%r", "%d"}:
            return None
        if any(isinstance(each, ast.Starred) for each in items):
            return None
        kept = [self.shared.kept(self.value(each)) for each in items]
        pieces: list[u.Expr] = [operations.literal(parts[0])]
        for (_, load), field, text in zip(kept, fields, parts[2::2], strict=True):
            # A lone operand may itself be a tuple.
            flag = f"{field} alone" if items == [right] else field if field == "%d" else field[1]
            pieces += operations.formatted(load, flag), operations.literal(text)
        return u.do(*(store for store, _ in kept), operations.joined(pieces))

    def logged(self, node: ast.Call) -> u.Expr:
        """What is left of a call that logs: its arguments may fail, or have effects."""
        assert isinstance(node.func, ast.Attribute)
        logger = node.func.value
        is_made = isinstance(logger, ast.Call) and names.dotted(logger.func) == "logging.getLogger"
        parts = [*logger.args] if isinstance(logger, ast.Call) and is_made else []
        if not is_made and any(isinstance(each, ast.Call) for each in ast.walk(logger)):
            parts.append(logger)
        parts += node.args
        named = (
            self.spread(it.value)[1] if not it.arg else self._shown(it.value)
            for it in node.keywords
        )
        return u.do(*map(self._shown, parts), *named)

    def _shown(self, node: ast.expr) -> u.Expr:
        """Leaves out the reading of a field that an object's declared class certainly has."""
        match node:
            case ast.JoinedStr(pieces):
                return u.do(*map(self._shown, pieces))
            case ast.FormattedValue(shown, _, None):
                return self._shown(shown)
            case ast.Attribute(ast.Name() as owner, name) if not self.evidence.may_be_property(
                node
            ):
                own = None if self.is_constructing else evidence.class_of_self(owner)
                cls = own or evidence.declared_class(owner)
                if cls and evidence.surely_has(cls, name):
                    return u.NULL
        return self.value(node)
