"""Putting probes into Java source, as text.

No line moves. Definite assignment, reachability, pattern bindings and constant expressions stay as
they were: where a probe would change one of them, the site is left blind.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from covanalyze.ir import nodes as ir
from covanalyze.languages.java.lowering.choosing_calls import PredicateDecision
from covanalyze.languages.java.lowering.constant_expressions import may_be_constant
from covanalyze.languages.java.lowering.constructors import chained
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.syntax.tree import COMMENTS, Syntax
from covanalyze.runtime.common.plan import SKIPS_IF_FALSE, SKIPS_IF_TRUE, Probes, Site

_CALL = "$call"
# Stands for the declaration of `$call`, until the class and the method's id are known.
_ENTER = "\0"
_LISTS = ("block", "constructor_body", "switch_block_statement_group")
_LOOPS = ("for_statement", "enhanced_for_statement", "while_statement", "do_statement")
_OPERATORS = ("binary_expression", "parenthesized_expression", "unary_expression")
_PASSING = ("argument_list", "assignment_expression", "return_statement")
_TRIES = ("try_statement", "try_with_resources_statement")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_TEXT_TESTS = ("equals", "equalsIgnoreCase", "startsWith", "endsWith", "contains")
# What may stand where the type is inferred from the context, which a probe would change.
_NEEDS_CONTEXT = ("null_literal", "lambda_expression", "method_reference", "switch_expression")
# Of wrappers around the same text, the outermost first.
_METHOD, _STATEMENT, _CONSTRUCT, _OPERAND, _CONDITION = range(5)


class Edit(NamedTuple):
    """Sorts into the order in which the pieces appear. `text` replaces up to `until`."""

    at: int
    order: tuple[int, ...]
    text: str
    until: int


def instrument(probes: Probes) -> tuple[list[Edit], list[str]]:
    """The edits to the method's file, and its blind sites."""
    function = probes.function
    assert isinstance(function, UserMethod)
    method = _Method(function, probes)
    blind = method.instrument()
    return method.edits, blind


def edited(text: str, methods: Mapping[int, Iterable[Edit]], probe: str) -> str:
    """`methods` has each one's edits by its id. `probe` names the class of `Probe.java`."""
    data, pieces, done = text.encode("utf-8", "surrogatepass"), [], 0
    for edit, number in sorted((edit, id) for id, edits in methods.items() for edit in edits):
        new = edit.text.replace(_ENTER, f"{probe} {_CALL} = {probe}.enter({number}")
        pieces += [data[done : edit.at], new.encode("utf-8", "surrogatepass")]
        done = max(done, edit.until)
    return b"".join([*pieces, data[done:]]).decode("utf-8", "surrogatepass")


def _same(a: Syntax | None, b: Syntax) -> bool:
    return a is not None and (a.start, a.end, a.kind) == (b.start, b.end, b.kind)


def _parent(node: Syntax) -> Syntax:
    assert node.parent is not None
    return node.parent


def _is_nested_in(body: Syntax, node: Syntax) -> bool:
    """Whether a lambda or a class stands between the two."""
    while not _same(body, node) and node.kind not in ("lambda_expression", "class_body"):
        node = _parent(node)
    return not _same(body, node)


def _is_statement(node: Syntax) -> bool:
    parent = _parent(node)
    if parent.kind in (*_LISTS, "switch_rule", "labeled_statement"):
        return node.kind not in ("switch_label", "identifier")
    places = ("body",) if parent.kind in _LOOPS else ("consequence", "alternative")
    return parent.kind in ("if_statement", *_LOOPS) and any(
        _same(parent.get(place), node) for place in places
    )


def _is_switch_statement(switch: Syntax) -> bool:
    parent = _parent(switch)
    if parent.kind == "expression_statement":  # the grammar reads `switch (x) {};` this way
        return _parent(parent).kind != "switch_rule"
    return _is_statement(switch)


def _with_labels(node: Syntax) -> tuple[Syntax, list[str]]:
    """The outermost labelled statement that stands for this one, and the labels."""
    labels = []
    while (parent := _parent(node)).kind == "labeled_statement":
        labels.append(parent.children[0].text)
        node = parent
    return node, labels


def _array(items: Iterable[str]) -> str:
    return f"new java.lang.Object[] {{{', '.join(items)}}}"


def _note(event: str) -> str:
    return f'{_CALL}.note("{event}"); '


class _Method:
    def __init__(self, method: UserMethod, probes: Probes) -> None:
        self.node = node = method.node
        self.probes = probes
        self.variable_names = method.variable_names
        self.edits: list[Edit] = []
        self.body = node["body"]
        delegation = next(filter(chained, self.body.children), None)
        # A constructor's call of another cannot stand in a `try`, so the probes begin after it.
        self.start = delegation.end if delegation else self.body.start + 1
        self.by_start: dict[int, list[Syntax]] = {}
        stack = [self.body]
        while stack:
            each = stack.pop()
            self.by_start.setdefault(each.start, []).append(each)
            stack += [inner for inner in each.tokens if inner.tokens or inner.kind[0].isalpha()]
        self.leading: dict[tuple[int, int], tuple[Syntax, list[str]]] = {}

    def instrument(self) -> list[str]:
        outline = self.probes.outline
        blind = [f"d{n}" for n, each in enumerate(outline.decisions) if not self.decision(n, each)]
        blind += [f"s{n}" for n, each in enumerate(outline.statements) if not self.mark(n, each)]
        for node, texts in self.leading.values():
            self.lead(node, "".join(texts))
        self.wrap(
            self.start,
            self.body.end - 1,
            f" final {_ENTER}, {len(outline.decisions)}, "
            f"{sum(map(len, self.probes.sites))}, {_array(self.arguments())}); try {{ ",
            f"}} catch (java.lang.Throwable $thrown) {{ {_CALL}.raised(); throw $thrown; }} "
            f"finally {{ {_CALL}.leave(); }} ",
            _METHOD,
        )
        return blind

    def arguments(self) -> list[str]:
        compact = self.node.kind == "compact_constructor_declaration"
        declared = (_parent(_parent(self.node)) if compact else self.node)["parameters"].children
        names = [
            (each.child("variable_declarator") or each)["name"].text
            for each in declared
            if each.kind != "receiver_parameter"
        ]
        hidden = len(self.probes.function.locals_in) - len(names)
        return ["this" if self.node.kind == "method_declaration" else "null"] * hidden + names

    def wrap(self, start: int, end: int, before: str, after: str, layer: int) -> None:
        serial = len(self.edits)
        if start == end:
            self.edits.append(Edit(start, (1, -end, layer, serial), before + after, start))
        else:
            self.edits.append(Edit(start, (1, -end, layer, serial), before, start))
            self.edits.append(Edit(end, (0, -start, -layer, -serial), after, end))

    def replace(self, start: int, end: int, text: str) -> None:
        self.edits.append(Edit(start, (2,), text, end))

    def after(self, opening: Syntax | int, text: str) -> None:
        """Put statements just inside a brace or after a colon, ahead of any that follow."""
        at = opening if isinstance(opening, int) else opening.start + 1
        self.wrap(at, self.body.end - 1, f" {text}", "", _STATEMENT)

    def before(self, node: Syntax, text: str) -> None:
        """Run `text` just before the statement."""
        self.leading.setdefault((node.start, node.end), (node, []))[1].append(text)

    def lead(self, node: Syntax, text: str) -> None:
        parent = _parent(node)
        if node.kind == "block":
            self.after(node, text)
        elif parent.kind in _LISTS:
            self.wrap(node.start, node.end, text, "", _STATEMENT)
        else:
            gives = parent.kind == "switch_rule" and node.kind == "expression_statement"
            gives = gives and not _is_switch_statement(_parent(_parent(parent)))
            self.wrap(node.start, node.end, f"{{ {text}{'yield ' * gives}", " }", _STATEMENT)

    def mark(self, number: int, statement: ir.Statement) -> bool:
        text, start = f'{_CALL}.statement("s{number}"); ', statement.span.start
        for node in self.by_start.get(start, ()):
            if _same(self.body, node) or (start < self.start and _same(node.parent, self.body)):
                # Whatever stands outside the probes has run by the time that they begin.
                self.after(self.start, text)
            elif start < self.start:
                continue
            elif node.kind == "explicit_constructor_invocation":  # in a local class
                self.after(node.end, text)
            elif node.kind == "block" or _is_statement(node):
                if node.kind in COMMENTS and _parent(node).children:
                    return False
                self.before(node if node.kind == "block" else _with_labels(node)[0], text)
            else:
                continue
            return True
        return False

    def enclosing(self, span: ir.Span, *kinds: str) -> Syntax | None:
        """The innermost node of these kinds around the span."""
        found = [
            node
            for node in self.body.descendants(*kinds)
            if self.start <= node.start <= span.start and span.end <= node.end
        ]
        return found[-1] if found else None

    def decision(self, number: int, decision: ir.Decision) -> bool:
        if decision.kind == "each":
            loop = self.enclosing(decision.span, "enhanced_for_statement")
            return loop is not None and self.each(number, loop)
        if decision.kind == "try":
            clause = self.enclosing(decision.labels[0].span, "catch_clause")
            return clause is not None and self.attempt(number, decision, _parent(clause))
        if decision.kind == "switch":
            written = [label.span for label in decision.labels if label.text]
            label = self.enclosing(written[0], "switch_block") if written else None
            return label is not None and self.switch(number, decision, _parent(label))
        sites = self.probes.sites[number]
        if decision.kind == "optional":
            return self.optional(sites[0])
        if isinstance(decision, PredicateDecision):
            return self.predicate(sites[0], decision.interface)
        leaves = [leaf for site in sites if (leaf := self.leaf(site.condition.span))]
        if len(leaves) < len(sites) or self.must_stay_constant(decision.kind, leaves):
            return False
        unassigned = {name for leaf in leaves for name in _assigned(leaf)}
        for site, leaf in zip(sites, leaves, strict=True):
            readable = [name for name in site.names if name not in unassigned]
            self.condition(site, leaf, self.variables(readable, leaves[site.position :]))
        return True

    def optional(self, site: Site) -> bool:
        """The condition's span is the name of the method that is called on the `Optional`."""
        name = self.leaf(site.condition.span)
        if name is not None:
            self.operand(_parent(name)["object"], f"present({site.decision}, {site.flags}")
        return name is not None

    def predicate(self, site: Site, interface: str) -> bool:
        """`Probe.java` cannot name a functional interface, so the wrapper is written in place."""
        span, generic = site.condition.span, interface.endswith(".Predicate")
        gives = f"<$T> {interface}<$T>" if generic else interface
        takes = f"{interface}<? super $T>" if generic else interface
        test = f"{_CALL}.test({site.decision}, {site.flags}, $given.test($item))"
        wrapper = (
            f"{gives} wrap({takes} $given) {{ return $given == null ? null : $item -> {test}; }}"
        )
        if span.start >= self.start:
            opening = f"new java.lang.Object() {{ {wrapper} }}.wrap("
            self.wrap(span.start, span.end, opening, ")", _CONSTRUCT)
        return span.start >= self.start

    def may_be_constant(self, node: Syntax) -> bool:
        return may_be_constant(node, self.variable_names)

    def must_stay_constant(self, kind: str, conditions: Sequence[Syntax]) -> bool:
        """Whether the program may rely on this decision being a constant.

        Reachability does for a loop's test. So may a label or a narrowing assignment, for a value.
        """
        if not all(map(self.may_be_constant, conditions)):
            return False
        node: Syntax | None = conditions[0]
        while kind == "ternary" and node and node.kind != "ternary_expression":
            node = node.parent
        if kind == "ternary":
            return node is not None and self.may_be_constant(node)
        return kind == "loop" or (kind == "value" and not _is_only_passed_on(conditions[0]))

    def leaf(self, span: ir.Span) -> Syntax | None:
        nodes = self.by_start.get(span.start, ()) if span.start >= self.start else ()
        return next((node.bare for node in nodes if node.end == span.end), None)

    def variables(self, names: list[str], conditions: list[Syntax]) -> str:
        """Those that these conditions mention, and which are therefore in scope and assigned."""
        written = {each.text for node in conditions for each in node.descendants("identifier")}
        if self.node.kind != "method_declaration" or "static" not in self.node.modifiers:
            written.add("this")
        return _array(f'"{name}", {_CALL}.variable({name})' for name in names if name in written)

    def condition(self, site: Site, node: Syntax, variables: str) -> None:
        where, span = f"{site.decision}, {site.flags}", site.condition.span
        rest = f", {site.number}, {variables})"
        close = rest if site.flags & (SKIPS_IF_TRUE | SKIPS_IF_FALSE) else ")"
        if node.kind == "instanceof_expression" and (node.get("name") or node.get("pattern")):
            self.operand(node["left"], f"matching({where}", rest)
            around = "(", f" && ({_CALL}.matched() || true))"
        elif node.kind in ("ternary_expression", "switch_expression") or self.may_be_constant(node):
            # These can assign a variable "when true" only, which a plain call would hide.
            test = f"{_CALL}.test({where}"
            around = "((", f") ? {test}, true{close} || true : {test}, false{close} && false)"
        else:
            # In parentheses, since a bare call would let a lambda fit more overloads than it did.
            around = f" ({_CALL}.test({where}, ", f"{close})"
            if self.probes.sides and (sides := self.sides(node)):
                self.operand(sides[0], f"side({~site.number}")
                self.operand(sides[1], f"side({site.number}")
        self.wrap(span.start, span.end, *around, _CONDITION)

    def operand(self, node: Syntax, call: str, close: str = ")") -> None:
        self.wrap(node.span.start, node.span.end, f" {_CALL}.{call}, ", close, _OPERAND)

    @staticmethod
    def sides(node: Syntax) -> list[Syntax]:
        sides = []
        if node.kind == "binary_expression" and node["operator"].kind in _COMPARISONS:
            sides = [node["left"], node["right"]]
        elif node.kind == "method_invocation" and node["name"].text in _TEXT_TESTS:
            owner, arguments = node.get("object"), node["arguments"].children
            name = owner.text.rpartition(".")[2] if owner else "super"
            # Only a `String` is kept, so wrap an argument only where it may be one.
            plain = [each for each in arguments if each.kind in ("string_literal", "identifier")]
            if owner and name != "super" and not name[0].isupper() and len(arguments) == 1:
                sides = [owner, *plain] if plain else []
        return [] if any(each.bare.kind in _NEEDS_CONTEXT for each in sides) else sides

    def each(self, number: int, loop: Syntax) -> bool:
        """A `break` leaves by a new label, and so passes the probe for "no more items"."""
        whole, labels = _with_labels(loop)
        label = f"$each{number}"
        self.before(loop["body"], _note(f"o{number}:0"))
        self.wrap(
            whole.start, whole.end, f"{label}: {{ ", f" {_note(f'o{number}:1')}}}", _CONSTRUCT
        )
        for jump in loop["body"].descendants("break_statement"):
            target, named = _parent(jump), jump.child("identifier")
            stops = ("class_body", "lambda_expression", *(() if named else _LOOPS))
            while not _same(target, loop) and target.kind not in stops:
                if target.kind == "switch_block" and not named:
                    break
                target = _parent(target)
            if _same(target, loop) and named is None:
                self.replace(jump.start, jump.tokens[0].end, f"break {label}")
            elif _same(target, loop) and named and named.text in labels:
                self.replace(named.start, named.end, label)
        return True

    def attempt(self, number: int, decision: ir.Decision, node: Syntax) -> bool:
        clauses = [each for each in node.children if each.kind == "catch_clause"]
        if node.kind not in _TRIES or len(clauses) != len(decision.labels):
            return False
        for outcome, clause in enumerate(clauses):
            self.after(clause["body"], _note(f"o{number}:{outcome}"))
        error, decisions = f"$thrown{number}", self.probes.outline.decisions
        cut_short: Sequence[int] = range(len(decisions))
        if _is_nested_in(self.body, node):  # a condition that called it may go on afterwards
            cut_short = [n for n in cut_short if node.start <= decisions[n].span.start < node.end]
        failed = f"{_CALL}.failed({number}, {cut_short[0]}, {cut_short[-1]});"
        self.wrap(
            node.tokens[0].end,
            node["body"].end,
            " { try",
            f" catch (java.lang.Throwable {error}) {{ {failed} throw {error}; }}"
            f' finally {{ {_CALL}.attempted({number}, "o{number}:{len(clauses)}"); }} }}',
            _CONSTRUCT,
        )
        return True

    def switch(self, number: int, decision: ir.Decision, node: Syntax) -> bool:
        block, selector = node["body"], node["condition"]
        labels = [each for arm in block.children for each in arm.children]
        labels = [each for each in labels if each.kind == "switch_label"]
        events = {
            label.start: [
                f"o{number}:{outcome}"
                for outcome, (text, span) in enumerate(decision.labels)
                if text and label.start <= span.start < label.end
            ]
            for label in labels
        }
        if not all(len(events[each.start]) in (1, len(_choices(each))) for each in labels):
            return False
        unmatched = "" if decision.labels[-1].text else f"o{number}:{len(decision.labels) - 1}"
        if block.child("switch_rule"):
            for label in labels:
                self.rule(number, label, events[label.start])
            if any(len(each) > 1 for each in events.values()):
                self.name_selector(number, node)
            if unmatched:
                self.wrap(block.start, block.end - 1, "", f"default -> {_note(unmatched)}", _METHOD)
            return True
        self.wrap(selector.start + 1, selector.end - 1, f"{_CALL}.select({number}, ", ")", _OPERAND)
        for label in labels:
            calls = [f'{_CALL}.label({number}, "{event}"); ' for event in events[label.start]]
            commas = [token for token in label.tokens if token.kind == ","]
            for comma, call, choice in zip(commas, calls[:-1], _choices(label)[1:], strict=False):
                keyword = "" if choice.text == "default" else "case "
                self.replace(comma.start, comma.end, f": {call}{keyword}")
            colons = (token for token in _parent(label).tokens if token.kind == ":")
            self.after(next(each.end for each in colons if each.start >= label.end), calls[-1])
        if unmatched:  # first, where nothing can fall into it
            self.after(block, f"default: {_note(unmatched)}break; ")
        return True

    def rule(self, number: int, label: Syntax, events: list[str]) -> None:
        text = _note(events[0])
        if len(events) > 1:
            pairs = zip(_choices(label)[:-1], events, strict=False)
            rules = "".join(f"case {each.shown} -> {_note(event)}" for each, event in pairs)
            text = f"switch ($value{number}) {{ {rules}default -> {_note(events[-1])}}} "
        self.before(_parent(label).children[-1], text)

    def name_selector(self, number: int, node: Syntax) -> None:
        """Keep the selector in a variable, so that a rule can tell which of its labels matched."""
        selector, name = node["condition"], f"$value{number}"
        gives = "" if _is_switch_statement(node) else "yield "
        opening = f"0) {{ default -> {{ var {name} = ("
        self.wrap(
            selector.start + 1, selector.end - 1, opening, f"); {gives}switch ({name}", _OPERAND
        )
        self.wrap(node.start, node.end, "", f"{';' * bool(gives)} }} }}", _CONDITION + 1)


def _assigned(condition: Syntax) -> list[str]:
    """The names that it assigns or declares."""
    kinds = ("instanceof_expression", "variable_declarator", "assignment_expression")
    found = [each.get("name") or each.get("left") for each in condition.descendants(*kinds)]
    found = [each for each in found if each and not _is_tested_by_type(each)]
    binding = ("record_pattern", "type_pattern", "lambda_expression", "class_body")
    for part in condition.descendants(*binding):
        found += part.descendants("identifier")
    return [each.text for each in found if each]


def _is_tested_by_type(node: Syntax) -> bool:
    test = _parent(node)
    return test.kind == "instanceof_expression" and _same(test.get("left"), node)


def _choices(label: Syntax) -> list[Syntax]:
    return [each for each in label.children if each.kind != "guard"]


def _is_only_passed_on(condition: Syntax) -> bool:
    """Whether its Boolean is returned, passed or put in a variable that is not final."""
    use = condition.parent
    while use is not None and use.kind in _OPERATORS:
        if use.kind == "binary_expression" and use["operator"].text == "+":
            return False  # a constant text is interned, which `==` can tell
        use = use.parent
    if use is not None and use.kind == "variable_declarator" and use.parent is not None:
        local = use.parent.kind == "local_variable_declaration"
        return local and "final" not in use.parent.modifiers
    return use is not None and use.kind in _PASSING
