"""Translating expressions."""

from abc import abstractmethod
from collections.abc import Callable

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.ir.uninterpreted import Operation, Sort
from covanalyze.languages.common.comparing import all_of, any_of
from covanalyze.languages.java.comparing import operations
from covanalyze.languages.java.comparing.calls import Calls
from covanalyze.languages.java.comparing.operations import Operand, type_key
from covanalyze.languages.java.lowering.constant_expressions import read_literal
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.names import dimensions
from covanalyze.languages.java.program.types import BOOLEAN, UNKNOWN, StaticType
from covanalyze.languages.java.syntax.tree import Syntax

_ONE = Operand(u.Literal("int", 1, Sort.INT), types.INT)


class Expressions(Calls):
    @abstractmethod
    def closure(self, node: Syntax) -> u.Expr: ...

    @abstractmethod
    def switch_value(self, node: Syntax) -> Operand: ...

    def test(self, node: Syntax) -> u.Expr:
        return self.converted(node, BOOLEAN).expr

    def converted(self, node: Syntax, type: StaticType) -> Operand:
        """A conditional whose results cannot be numbers is converted as an `if` would be."""
        node = node.bare
        if node.kind == "array_initializer":
            items = (self.converted(each, type.element).expr for each in node.children)
            made = Operation(("array", type_key(type)), sort=Sort.OBJECT, allocates=True)
            return Operand(u.apply(made, *items), type)
        is_exact = type == BOOLEAN or operations.is_never_a_number(type)
        if node.kind == "ternary_expression" and is_exact:
            test = self.test(node["condition"])
            results = [self.converted(node[it], type).expr for it in ("consequence", "alternative")]
            return Operand(u.Choose(test, *results), type)
        value = self.value(node)
        # A generic method's result takes its type from the context, and may have chosen overloads.
        if node.kind == "method_invocation" and type == types.OBJECT:
            value = value._replace(type=UNKNOWN)
        return operations.converted(value, type)

    def value(self, node: Syntax) -> Operand:
        node = node.bare
        known = self.lowered(node)
        if known and (constant := operations.constant(known.constant, known.type)):
            return constant
        match node.kind:
            case "identifier" | "field_access" | "array_access":
                return self.value_of(self.meaning(node))
            case "this":
                return self.this()
            case "null_literal":
                return Operand(u.NULL, types.NULL_TYPE)
            case "method_invocation":
                return self.call(node)
            case "object_creation_expression":
                return self.creation(node)
            case "method_reference":
                return self.method_reference(node)
            case "lambda_expression":
                return Operand(self.closure(node), UNKNOWN)
            case "switch_expression":
                return self.switch_value(node)
            case "binary_expression":
                return self._binary(node)
            case "unary_expression" if node["operator"].text == "!":
                return Operand(u.Not(self.test(node["operand"])), BOOLEAN)
            case "unary_expression":
                return operations.unary(node["operator"].text, self.value(node["operand"]))
            case "cast_expression" if len(node.all("type")) == 1:
                return operations.cast(self.value(node["value"]), self.resolve(node["type"]))
            case "instanceof_expression" if node.get("right"):
                return self._instance_test(node)
            case "update_expression":
                return self._update(node)
            case "assignment_expression":
                return self._assignment(node)
            case "ternary_expression":
                test = self.test(node["condition"])
                first, second = self.value(node["consequence"]), self.value(node["alternative"])
                chosen = u.Choose(test, first.expr, second.expr)
                return operations.one_of(chosen, [first.type, second.type])
            case "array_creation_expression":
                return self._array(node)
            case "class_literal":
                named = self.resolve(node.children[0])
                self.mention_members(named.cls)
                literal = Operation(("class", type_key(named)), sort=Sort.OBJECT)
                return Operand(u.apply(literal), self.type_of(node))
            case kind if kind.endswith("_literal") or kind in ("true", "false"):
                written = read_literal(node)
                if constant := operations.constant(written.constant, written.type):
                    return constant
        raise Unsupported(node.kind, node.line)

    def _binary(self, node: Syntax) -> Operand:
        operator = node["operator"].text
        if operator in ("&&", "||"):
            join = all_of if operator == "&&" else any_of
            return Operand(join([self.test(node["left"]), self.test(node["right"])]), BOOLEAN)
        return operations.binary(operator, self.value(node["left"]), self.value(node["right"]))

    def _instance_test(self, node: Syntax) -> Operand:
        store, load = self.shared.kept(self.value(node["left"]).expr)
        type = self.resolve(node["right"])
        is_instance = u.apply(Operation(("instanceof", type_key(type)), sort=Sort.BOOL), load)
        steps: list[u.Expr] = [store]
        if name := node.get("name"):
            # It stays in scope to the end of the block, which is right unless it hides something.
            if name.text not in self.locals and not isinstance(self.meaning(name), str):
                raise Unsupported("a pattern that hides a field", node.line)
            narrowed = operations.converted(Operand(load, UNKNOWN), type)
            steps.append(u.Store(self.declare(name.text, type).name, narrowed.expr))
        return Operand(u.do(*steps, all_of([u.Not(u.IsNull(load)), is_instance])), BOOLEAN)

    def _array(self, node: Syntax) -> Operand:
        parts = node.all("dimensions")
        sizes = [
            self.converted(it.children[-1], types.INT).expr
            for it in parts
            if it.kind != "dimensions"
        ]
        empty = sum(dimensions(each) for each in parts if each.kind == "dimensions")
        type = types.array(self.resolve(node["type"]), len(sizes) + empty)
        if not sizes:
            return self.converted(node["value"], type)
        made = u.action("new", type_key(type))._replace(sort=Sort.OBJECT)
        return Operand(u.apply(made, *sizes), type)

    def _modify(
        self, target: Syntax, compute: Callable[[Operand], Operand], gives_old: bool = False
    ) -> Operand:
        place = self.place(target)
        kept = [self.shared.kept(each) for each in place.operands]
        loads = [load for _, load in kept]
        read, old = self.shared.kept(place.read(*loads))
        computed = compute(Operand(old, place.type))
        write, new = self.shared.kept(operations.converted(computed, place.type).expr)
        # Where the variable's type is not known, neither is what the cast back to it does.
        if place.type == UNKNOWN:
            write, new = self.shared.kept(u.apply(Operation("cast back"), old, computed.expr))
        steps = *(store for store, _ in kept), read, write, place.write(*loads, new)
        return Operand(u.do(*steps, old if gives_old else new), place.type)

    def _update(self, node: Syntax) -> Operand:
        first, target = node.tokens[0], node.children[0]
        is_prefix = first.kind in ("++", "--")
        operator = (first if is_prefix else node.tokens[-1]).kind[0]
        return self._modify(
            target, lambda old: operations.binary(operator, old, _ONE), not is_prefix
        )

    def _assignment(self, node: Syntax) -> Operand:
        if operator := node["operator"].text[:-1]:
            right = self.value(node["right"])
            return self._modify(node["left"], lambda old: operations.binary(operator, old, right))
        place = self.place(node["left"])
        value = self.converted(node["right"], place.type).expr
        if place.type == UNKNOWN:
            store, load = self.shared.kept(value)
            converted = u.apply(Operation(("as the type of", node["left"].shown)), load)
            return Operand(
                u.do(place.write(*place.operands, u.do(store, converted)), converted), UNKNOWN
            )
        store, load = self.shared.kept(value)
        return Operand(u.do(place.write(*place.operands, store), load), place.type)
