"""Turning the text of rules into formulas, with PICT's typing."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache, partial
from importlib.resources import files
from typing import Any, NoReturn

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from covanalyze.base.errors import InputError
from covanalyze.pairwise.formulas import (
    RELATIONS,
    And,
    Arithmetic,
    Compare,
    Formula,
    Lookup,
    Not,
    Number,
    OneOf,
    Or,
    Quantity,
    columns_of,
    evaluate,
)
from covanalyze.pairwise.model import Model, Rule, as_number, suggestion
from covanalyze.pairwise.strict_rules import refuse_additions

MAX_DEPTH = 100

Node = Tree[Any]
_TERMINALS = {
    "PARAMETER": "a [parameter]",
    "NUMBER": "a number",
    "TEXT": 'a "text"',
    "RELATION": "a comparison",
    "SEMICOLON": "`;`",
    "LBRACE": "`{`",
    "RBRACE": "`}`",
    "RPAR": "`)`",
    "COMMA": "`,`",
    "THEN": "THEN",
    "ELSE": "ELSE",
    "AND": "AND",
    "OR": "OR",
    "IN": "IN",
    "LIKE": "LIKE",
}


@cache
def _parser() -> Lark:
    grammar = files("covanalyze.pairwise").joinpath("rules.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", propagate_positions=True)


def parse_rules(text: str, model: Model) -> list[Rule]:
    try:
        trees = _parse(text, model)
    except InputError as error:
        # PICT joins the lines with nothing between, so one may end in the middle of a word.
        text = _one_rule_a_line(text)
        try:
            trees = _parse(text, model)
        except InputError:
            raise error from None
        message = "a word or a value runs over two lines here or below, and is read as one"
        model.warn(message, error.line)
    translator, rules = _Translator(model), []
    if model.dialect.strict:
        refuse_additions(text, trees, model.file)
    for tree in trees:
        with model.skipping_unknown("rule"):
            rules.append(Rule(tree.meta.line, _source(text, tree), translator.rule(tree)))
    return rules


def _parse(text: str, model: Model) -> list[Node]:
    try:
        return [rule for rule in _parser().parse(text).children if isinstance(rule, Tree)]
    except UnexpectedCharacters as error:
        raise _stray_text(text, error, model) from None
    except UnexpectedToken as error:
        raise _misplaced(error, model) from None


def _one_rule_a_line(text: str) -> str:
    """Each rule is drawn up to the line where it starts."""
    lines, start = text.split("\n"), 0
    for number, line in enumerate(lines):
        if not lines[start].strip() or lines[start].rstrip().endswith(";"):
            start = number
        elif number > start:
            lines[start], lines[number] = lines[start] + line, ""
    return "\n".join(lines)


def _source(text: str, rule: Node) -> str:
    """The rule on one line, without its comments."""
    written = text[rule.meta.start_pos : rule.meta.end_pos]
    kept = r'("(?:\\.|[^"\\])*"|\[(?:\\.|[^\]\\])*\])'
    return re.sub(kept + r"|(?:\s|#.*)+", lambda found: found[1] or " ", written)


def _stray_text(text: str, error: UnexpectedCharacters, model: Model) -> InputError:
    line = text.split("\n")[error.line - 1]
    if error.char in '"[':
        message = f"this `{error.char}` is not closed on its line"
    elif re.match(r'[^"\[]*:|\s*\{.*\}\s*@', line):
        message = "parameters and sub-models must come before the first rule"
    elif word := re.match(r"\w+", text[error.pos_in_stream :]):
        message = f'unexpected {word[0]!r}: write a parameter as [Name], and text as "text"'
    else:
        hint = {"!": ": write `<>` or NOT", "&": ": write AND", "|": ": write OR"}
        hint |= dict.fromkeys("'“”「", ': write text as "text"')
        message = f"unexpected {error.char!r}{hint.get(error.char, '')}"
    return InputError(message, model.file, error.line, error.column)


def _misplaced(error: UnexpectedToken, model: Model) -> InputError:
    token, accepted = error.token, set(error.accepts or error.expected)
    if "AND" in accepted:  # a condition could end here, which is likelier than its going on
        accepted -= {"IN", "LIKE", "RELATION"}
    wanted = [words for terminal, words in _TERMINALS.items() if terminal in accepted]
    expected = " or ".join(filter(None, [", ".join(wanted[:-1]), *wanted[-1:]]))
    if token.type == "$END":
        message = f"the rule is unfinished: expected {expected}"
        return InputError(message, model.file, token.end_line, token.end_column)
    message = f"unexpected `{token}`: expected {expected}"
    if token.type == "LBRACE" and "IF" in accepted:
        message = "parameters and sub-models must come before the first rule"
    return InputError(message, model.file, token.line, token.column)


def _token(leaf: Node) -> Token:
    [token] = leaf.children
    assert isinstance(token, Token)
    return token


def _unquote(token: Token) -> str:
    return re.sub(r'\\([\\"\]])', r"\1", token[1:-1])


class _Translator:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.key = model.dialect.key

    def rule(self, rule: Node) -> Formula:
        level = [rule]
        for _ in range(MAX_DEPTH):
            level = [child for node in level for child in node.children if isinstance(child, Tree)]
        if level:
            self._fail(rule, f"the rule nests deeper than the limit of {MAX_DEPTH} levels")
        test, *branches = map(self._formula, rule.children)
        if not branches:
            return test
        return And(tuple(map(Or, zip((Not(test), test), branches, strict=False))))

    def _fail(self, node: Node, message: str) -> NoReturn:
        raise InputError(message, self.model.file, node.meta.line, node.meta.column)

    def _formula(self, node: Node) -> Formula:
        match node.data, node.children:
            case "either", operands:
                return Or(tuple(map(self._formula, operands)))
            case "both", operands:
                return And(tuple(map(self._formula, operands)))
            case "negation", [_, operand]:
                return Not(self._formula(operand))
            case "comparison", [left, relation, right]:
                return self._comparison(left, str(relation), right)
            case "membership", [left, negated, *members]:
                found: Formula = Or(tuple(self._comparison(left, "=", each) for each in members))
                return self._simplest(Not(found) if negated else found)
            case "pattern", [left, negated, pattern]:
                found = self._pattern(left, pattern)
                return Not(found) if negated else found
            case "sign_test", [Token() as token]:
                return self._sign_test(token)
        self._fail(node, 'expected a condition, such as [Name] = "value"')

    def _comparison(self, left: Node, relation: str, right: Node) -> Formula:
        texts = self._texts(left), self._texts(right)
        if texts[0] is None and texts[1] is None:
            sides = [self._quantity(left), self._quantity(right)]
        elif texts[0] is None or texts[1] is None:
            kinds = f"{self._kind(left)} with {self._kind(right)}"
            self._fail(right, f"cannot compare {kinds}")
        elif (left.data, right.data) == ("parameter", "text"):
            [text] = texts[1]
            test = self._where(left, lambda each: RELATIONS[relation](each, text))
            self._warn_of_a_slip(left, relation, right, text in texts[0])
            return test
        else:
            ranks = {text: n for n, text in enumerate(sorted({*texts[0], *texts[1]}))}
            sides = [
                Lookup(self._column(side), tuple(ranks[text] for text in each))
                if side.data == "parameter"
                else ranks[each[0]]
                for side, each in ((left, texts[0]), (right, texts[1]))
            ]
        if isinstance(sides[0], Lookup) and isinstance(sides[1], Number):
            self._warn_of_a_slip(left, relation, right, sides[1] in sides[0].numbers)
        return self._simplest(Compare(relation, *sides))

    def _simplest(self, formula: Formula) -> Formula:
        """A test of a single parameter, as the set of values that pass it."""
        columns = columns_of(formula)
        if len(columns) != 1:
            return formula
        [column] = columns
        places = range(len(self.model.parameters[column].values))
        return OneOf(column, frozenset(v for v in places if evaluate(formula, {column: v})))

    def _pattern(self, subject: Node, pattern: Node) -> Formula:
        if subject.data != "parameter" or self._texts(subject) is None:
            self._fail(
                subject, f"LIKE needs a parameter that holds text, not {self._kind(subject)}"
            )
        patterns = self._texts(pattern)
        if patterns is None:
            self._fail(pattern, f'LIKE needs a "text" to match, not {self._kind(pattern)}')
        tests = [
            self._where(subject, partial(fnmatchcase, pat=each.replace("[", "[[]")))
            for each in patterns
        ]
        if pattern.data == "parameter":
            held = (OneOf(self._column(pattern), frozenset([n])) for n in range(len(tests)))
            return Or(tuple(map(And, zip(held, tests, strict=True))))
        [test] = tests
        if not test.values:
            name = self.model.parameters[test.column].name
            message = f"no value of {name!r} is like {_unquote(_token(pattern))!r}"
            self.model.warn(message, subject.meta.line, subject.meta.column)
        return test

    def _sign_test(self, token: Token) -> Formula:
        """`IsNegative(Name)`. With no name, it asks about the whole row."""
        name = token[token.index("(") + 1 : -1].replace("\n", "")
        if self.model.find(name) is None:
            name = name.strip().removeprefix("[").removesuffix("]")
        column = self.model.require(name, token.line, token.column) if name else None
        negative = Or(
            tuple(
                OneOf(at, frozenset([value]))
                for at, value in self.model.negatives
                if column in (at, None)
            )
        )
        return negative if token.lower().startswith("isnegative") else Not(negative)

    def _where(self, parameter: Node, passes: Callable[[str], bool]) -> OneOf:
        texts = enumerate(self._texts(parameter) or ())
        return OneOf(self._column(parameter), frozenset(n for n, text in texts if passes(text)))

    def _column(self, parameter: Node) -> int:
        token = _token(parameter)
        return self.model.require(_unquote(token), token.line, token.column)

    def _texts(self, node: Node) -> list[str] | None:
        """The texts that a side of a comparison can be, or None if it is not text."""
        if node.data == "text":
            return [self.key(_unquote(_token(node)))]
        if node.data != "parameter":
            return None
        parameter = self.model.parameters[self._column(node)]
        return None if parameter.numbers else [self.key(v.names[0]) for v in parameter.values]

    def _quantity(self, node: Node) -> Quantity:
        match node.data, node.children:
            case "number", [Token() as token]:
                number = as_number(token)
                return self._fail(node, "this number is too long") if number is None else number
            case "signed", [sign, operand]:
                inner = self._quantity(operand)
                if isinstance(inner, Number):
                    return -inner if sign == "-" else inner
                return Arithmetic(0, ((str(sign), inner),))
            case "sum" | "product", [first, *rest]:
                steps = zip(map(str, rest[::2]), map(self._quantity, rest[1::2]), strict=True)
                return Arithmetic(self._quantity(first), tuple(steps))
            case "parameter", _ if numbers := self.model.parameters[self._column(node)].numbers:
                return Lookup(self._column(node), numbers)
        self._fail(node, f"expected a number, not {self._kind(node)}")

    def _kind(self, node: Node) -> str:
        if node.data == "parameter":
            parameter = self.model.parameters[self._column(node)]
            if parameter.numbers:
                return f"the numeric parameter {parameter.name!r}"
            names = (value.names[0] for value in parameter.values)
            word = next(name for name in names if as_number(name) is None)
            return f"the text parameter {parameter.name!r} (its value {word!r} is no number)"
        if node.data == "text":
            return f"the text {node.children[0]}"
        return "a number" if node.data in ("number", "signed", "sum", "product") else "a condition"

    def _warn_of_a_slip(self, parameter: Node, relation: str, literal: Node, known: bool) -> None:
        """A value that the parameter lacks is legal in PICT, but seldom meant."""
        if known or relation not in ("=", "<>"):
            return
        subject = self.model.parameters[self._column(parameter)]
        message = f"{subject.name!r} has no such value"
        if literal.data == "text":
            text = _unquote(_token(literal))
            firsts = [value.names[0] for value in subject.values]
            owners = [
                v.names[0] for v in subject.values if self.key(text) in map(self.key, v.names)
            ]
            message = f"{subject.name!r} has no value {text!r}{suggestion(text, firsts)}"
            if owners:
                message = f"{text!r} never matches: rules see only its first name, {owners[0]!r}"
        self.model.warn(message, literal.meta.line, literal.meta.column)
