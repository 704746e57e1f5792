"""Translating statements, and whole methods."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

from covanalyze.ir import uninterpreted as u
from covanalyze.ir.program import Unsupported
from covanalyze.ir.uninterpreted import Effect, Operation, Sort
from covanalyze.languages.common.comparing import Translation, any_of
from covanalyze.languages.java.comparing import evidence, operations
from covanalyze.languages.java.comparing.expressions import Expressions
from covanalyze.languages.java.comparing.operations import NULL_ERROR, Operand, type_key, whole_type
from covanalyze.languages.java.lowering.resolution import lambda_formals
from covanalyze.languages.java.program import types
from covanalyze.languages.java.program.functions import THIS, UserMethod
from covanalyze.languages.java.program.names import dimensions, formal_name, formal_type
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.source import annotations
from covanalyze.languages.java.syntax.tree import Syntax

_LOOPS = ("while_statement", "do_statement", "for_statement", "enhanced_for_statement")


class _Target(NamedTuple):
    """A block that the jump of this `kind` can leave. `names` are the labels that it answers to."""

    kind: str
    names: Sequence[str | None]
    label: Hashable


def translate(method: UserMethod, shared: Translation, project: evidence.Evidence) -> u.Routine:
    body = _Statements(method, shared, project)
    sorts: dict[Hashable, Sort | None] = {THIS: Sort.OBJECT}
    for name, type in zip(method.formal_names, method.formal_types, strict=True):
        sorts[body.declare(name, type).name] = operations.sort_of(type)
    signature = (
        method.convention,
        # A framework may bind parameters by their names.
        tuple(method.formal_names)
        if evidence.has_annotations(method) or method.constructor
        else (),
        *map(whole_type, (*method.formal_types, method.result)),
        *map(whole_type, method.owner.ancestors.values()),
        *(
            (name, *map(whole_type, it.variable.bounds))
            for name, it in method.variables.items()
            if it.variable
        ),
        # These may bring in the classes that are out of sight.
        frozenset(each for each in method.unit.wildcards if not each.startswith("java.")),
        body.initializers() if method.constructor else None,
    )
    return shared.routine(signature, sorts, body.whole(u.RETURN))


class _Statements(Expressions):
    def __init__(self, method: UserMethod, shared: Translation, project: evidence.Evidence) -> None:
        super().__init__(method, shared, project)
        self._targets: list[_Target] = []
        # The block that `return` leaves, and the type that it converts to.
        self._returns: tuple[Hashable, StaticType] = u.RETURN, UNKNOWN
        # The types of the results of each switch expression that is being translated.
        self._yielded: list[list[StaticType]] = []

    @contextmanager
    def _target(self, kind: str, *names: str | None) -> Iterator[Hashable]:
        self._targets.append(_Target(kind, names, self.shared.temporary()))
        yield self._targets[-1].label
        self._targets.pop()

    # Methods

    def whole(self, label: Hashable) -> u.Expr:
        self._returns = label, self.method.result
        body = self._statement(self.method.node["body"])
        if not self.method.compact:
            return body
        fields = (u.Load(self.locals[name].name) for name in self.method.formal_names)
        return u.do(body, u.apply(u.action("assign the components"), *fields))

    def initializers(self) -> Hashable:
        """What a constructor runs besides its body."""
        self.shared.mentions.update(it.simple for it in self.cls.superclasses[1:])
        run = (it for it in self.cls.declarations if it.kind in ("block", "field_declaration"))
        own = (it for it in run if "static" not in it.modifiers)
        return tuple(self.verbatim(it)[0] for it in own if it.kind == "block" or "=" in it.text)

    def inlined(self, helper: UserMethod, arguments: Sequence[u.Expr]) -> u.Expr:
        inner, label = _Statements(helper, self.shared, self.evidence), self.shared.temporary()
        pairs = zip(helper.formal_names, helper.formal_types, arguments, strict=True)
        passed = [u.Store(inner.declare(name, type).name, value) for name, type, value in pairs]
        self.shared.stack.append(helper)
        body = inner.whole(label)
        self.shared.stack.pop()
        return u.do(*passed, u.Block(label, body))

    def closure(self, node: Syntax) -> u.Expr:
        formals, body = lambda_formals(node), node["body"]
        declared = [
            UNKNOWN if it.kind == "identifier" else formal_type(it, self.method) for it in formals
        ]
        saved, self._returns = self._returns, (u.RETURN, UNKNOWN)
        with self.scope():
            names = (
                each.text if each.kind == "identifier" else formal_name(each) for each in formals
            )
            parameters = [self.declare(*pair).name for pair in zip(names, declared, strict=True)]
            inside = self._statement(body) if body.kind == "block" else self._result(body)
        self._returns = saved
        return u.Closure(tuple(map(type_key, declared)), tuple(parameters), inside)

    def _result(self, node: Syntax) -> u.Expr:
        label, type = self._returns
        if self.type_of(node) == types.VOID or self.logged(node):  # a lambda that gives nothing
            return self._effect(node)
        return u.Leave(label, self.converted(node, type).expr)

    # Statements

    def _nested(self, node: Syntax | None) -> u.Expr:
        with self.scope():
            return self._statement(node) if node else u.NULL

    def _effect(self, node: Syntax) -> u.Expr:
        if node.kind == "local_variable_declaration":
            return self._statement(node)
        return self.logged(node) or self.value(node).expr

    def _statement(self, node: Syntax, labels: Sequence[str] = ()) -> u.Expr:
        inner = node.children
        if node.kind == "expression_statement" and inner[0].kind == "switch_expression":
            node = inner[0]
        match node.kind:
            case "expression_statement":
                return self._effect(inner[0])
            case "local_variable_declaration":
                return self._declaration(node)
            case "block" | "constructor_body":
                with self.scope():
                    return u.do(*map(self._statement, inner))
            case "if_statement":
                test = self.test(node["condition"])
                return u.Choose(
                    test, self._nested(node["consequence"]), self._nested(node.get("alternative"))
                )
            case "return_statement":
                return self._result(inner[0]) if inner else u.Leave(self._returns[0])
            case "break_statement" | "continue_statement":
                return self._jump(node, inner[0].text if inner else None)
            case "yield_statement":
                return self._yield(inner[0])
            case "throw_statement":
                return u.throw(u.NonNull(self.value(inner[0]).expr, NULL_ERROR))
            case "labeled_statement" if len(inner) == 2:
                with self._target("break_statement", inner[0].text) as label:
                    return u.Block(label, self._statement(inner[1], [*labels, inner[0].text]))
            case kind if kind in _LOOPS:
                return self._loop(node, labels)
            case "switch_expression":
                with self._target("break_statement", None) as label:
                    return u.Block(label, self._switch(node, label, gives_value=False))
            case "try_statement" | "try_with_resources_statement":
                return self._try(node)
            case "synchronized_statement":
                store, lock = self.shared.kept(self.value(inner[0]).expr)
                release = u.apply(Operation("unlock", Effect.ACTS), lock)
                guarded = u.Finally(self._statement(node["body"]), release)
                return u.do(store, u.apply(u.action("lock"), lock), guarded)
            case "assert_statement":
                test, message = self.test(inner[0]), [self.value(it).expr for it in inner[1:]]
                failure = u.throw(u.apply(u.action("AssertionError"), *message))
                is_checked = u.apply(Operation("assertions", sort=Sort.BOOL))
                return u.Choose(is_checked, u.Choose(test, u.NULL, failure))
            case "explicit_constructor_invocation" if not node.get("object"):
                self.shared.mentions.add(self.cls.simple)
                chained = u.action("constructor", node["constructor"].kind)
                return u.apply(chained, *self.arguments(node))
            case ";":
                return u.NULL
        raise Unsupported(node.kind, node.line)

    def _declaration(self, node: Syntax) -> u.Expr:
        if not all(each.is_inert for each in annotations.on(node, self.unit)):
            raise Unsupported("an annotated local", node.line)
        base, steps = self.resolve(node["type"]), []
        for each in node.all("declarator"):
            name, type = each["name"].text, types.array(base, dimensions(each.get("dimensions")))
            local = self.declare(name, type)
            if written := each.get("value"):
                value = self.converted(written, type)
                self.locals[name] = local._replace(type=value.type)
                steps.append(u.Store(local.name, value.expr))
        return u.do(*steps)

    def _jump(self, node: Syntax, name: str | None) -> u.Expr:
        found = (it for it in reversed(self._targets) if it.kind == node.kind and name in it.names)
        return u.Leave(next(found).label)

    def _loop(self, node: Syntax, labels: Sequence[str]) -> u.Expr:
        written = node.get("condition")
        if written and any(it.get("name") for it in written.descendants("instanceof_expression")):
            raise Unsupported("a pattern in the test of a loop", node.line)
        with self.scope(), self._target("break_statement", None) as end:
            if node.kind == "enhanced_for_statement":
                start, head = self._for_each(node, end)
            else:
                start = u.do(*map(self._effect, node.all("init")))
                written = node.get("condition")
                head = u.Choose(self.test(written) if written else u.TRUE, u.NULL, u.Leave(end))
            with self._target("continue_statement", None, *labels) as again:
                body = u.Block(again, self._nested(node["body"]))
            steps = [head, body, *map(self._effect, node.all("update"))]
        iteration = u.do(*steps[:: -1 if node.kind == "do_statement" else 1])
        return u.Block(end, u.do(start, u.Repeat(iteration)))

    def _for_each(self, node: Syntax, end: Hashable) -> tuple[u.Expr, u.Expr]:
        """What comes before the loop, and what starts each iteration."""
        source = self.value(node["value"])
        opening = u.action("iterate")._replace(null_error=NULL_ERROR)
        start, iterator = self.shared.kept(u.apply(opening, source.expr))
        more = u.apply(u.action("has next")._replace(sort=Sort.BOOL), iterator)
        type = types.array(self.resolve(node["type"]), dimensions(node.get("dimensions")))
        # A `var` has its type from the source's, and that may choose an overload.
        step = u.action("next", operations.whole_type(source.type) if type == UNKNOWN else None)
        item = operations.converted(Operand(u.apply(step, iterator), UNKNOWN), type)
        assign = u.Store(self.declare(node["name"].text, type).name, item.expr)
        return start, u.Choose(more, assign, u.Leave(end))

    # Switches

    def switch_value(self, node: Syntax) -> Operand:
        self._yielded.append([])
        with self._target("yield_statement", None) as label:
            unmatched = u.throw(u.apply(u.action("no label matches")))
            chosen = u.Block(label, u.do(self._switch(node, label, gives_value=True), unmatched))
        return operations.one_of(chosen, self._yielded.pop())

    def _yield(self, node: Syntax) -> u.Expr:
        value = self.value(node)
        self._yielded[-1].append(value.type)
        target = next(each for each in reversed(self._targets) if each.kind == "yield_statement")
        return u.Leave(target.label, value.expr)

    def _switch(self, node: Syntax, end: Hashable, gives_value: bool) -> u.Expr:
        """Each arm follows a block that holds the tests and the earlier arms."""
        subject, groups = self.value(node["condition"]), node["body"].children
        is_primitive = subject.type.kind == "primitive"
        store, held = self.shared.kept(
            subject.expr if is_primitive else u.NonNull(subject.expr, NULL_ERROR)
        )
        starts = [self.shared.temporary() for _ in groups]
        tests: list[u.Expr] = []
        unmatched = default = self.shared.temporary()
        for group, start in zip(groups, starts, strict=True):
            for label in (each for each in group.children if each.kind == "switch_label"):
                default = start if label.child("default") else default
                cases = [self._case(Operand(held, subject.type), it) for it in label.children]
                tests.append(u.Choose(any_of(cases), u.Leave(start)))
        found = u.do(store, *tests, u.Leave(default))
        with self.scope():
            for group, start in zip(groups, starts, strict=True):
                found = u.do(u.Block(start, found), self._arm(group, end, gives_value))
        return u.Block(unmatched, found)

    def _case(self, subject: Operand, label: Syntax) -> u.Expr:
        if label.kind in ("pattern", "guard", "null_literal"):
            raise Unsupported("a pattern in a switch", label.line)
        is_constant = subject.type.primitive or subject.type == types.STRING
        if label.kind == "identifier" and not is_constant:
            if subject.type == UNKNOWN and not isinstance(self.meaning(label), str | StaticType):
                raise Unsupported("a label that may be a constant", label.line)
            self.shared.mentions.add(label.text)
            case = "case", label.text, self.imports_of(label.text)
            return u.apply(Operation(case, sort=Sort.BOOL), subject.expr)
        value = self.value(label)
        if subject.type.primitive:
            return operations.binary("==", subject, value).expr
        return u.apply(Operation("case", sort=Sort.BOOL), subject.expr, value.expr)

    def _arm(self, group: Syntax, end: Hashable, gives_value: bool) -> u.Expr:
        body = [each for each in group.children if each.kind != "switch_label"]
        if group.kind != "switch_rule":
            return u.do(*map(self._statement, body))
        if gives_value and body[0].kind == "expression_statement":
            return self._yield(body[0].children[0])
        return u.do(self._nested(body[0]), u.Leave(end))

    # Exceptions

    def _try(self, node: Syntax) -> u.Expr:
        resources = node.get("resources")
        with self.scope():
            found = self._with(resources.children if resources else (), node["body"])
        caught = self.shared.temporary()
        chain: u.Expr = u.throw(u.Load(caught))
        clauses = [each for each in node.children if each.kind == "catch_clause"]
        for clause in reversed(clauses):
            chain = u.Choose(*self._handler(clause, u.Load(caught)), chain)
        found = u.Catch(found, caught, chain) if clauses else found
        cleanup = node.child("finally_clause")
        return u.Finally(found, self._statement(cleanup.children[-1])) if cleanup else found

    def _handler(self, clause: Syntax, error: u.Expr) -> tuple[u.Expr, u.Expr]:
        formal = clause.children[0]
        listed = formal.child("catch_type")
        caught = [self.resolve(each) for each in (listed.children if listed else ())]
        tests = [
            u.apply(Operation(("catches", type_key(it)), sort=Sort.BOOL), error) for it in caught
        ]
        typed = Operation(("as", frozenset(map(type_key, caught))), sort=Sort.OBJECT)
        with self.scope():
            local = self.declare(formal["name"].text, reduce(types.common_type, caught))
            body = u.do(u.Store(local.name, u.apply(typed, error)), self._statement(clause["body"]))
        return any_of(tests), body

    def _with(self, resources: Sequence[Syntax], body: Syntax) -> u.Expr:
        if not resources:
            return self._statement(body)
        first = resources[0]
        if first.get("value"):
            value = self.converted(first["value"], self.resolve(first["type"]))
            name = self.declare(first["name"].text, value.type).name
        else:
            value, name = self.value(first.children[0]), self.shared.temporary()
        caught, closing, held = self.shared.temporary(), u.action("close"), u.Load(name)
        failed = u.do(u.apply(closing, held, u.Load(caught)), u.throw(u.Load(caught)))
        inside = self._with(resources[1:], body)
        closed = self.shared.closing(inside, failed, caught, u.apply(closing, held))
        return u.do(u.Store(name, value.expr), closed)
