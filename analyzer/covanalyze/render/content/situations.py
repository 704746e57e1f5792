"""What sets each row of a table apart from the others: its situation.

A row passes many conditions, of which one or two say why it is there. Names of tests, titles and
objectives are all worded from those.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from covanalyze.render.common.phrases import Phrase, Phrasebook, Piece, code, join
from covanalyze.render.content.predicates import (
    Predicate,
    compared,
    predicate,
    sounds_like_a_flag,
    term,
)
from covanalyze.suite.results import Case, DecisionInfo, FunctionReport, StepInfo
from covanalyze.tables.source_text import bracketed, outside_literals

_LONGEST_TERM = 48
# The place of a value, which no condition tests.
_NOWHERE = -1, -1
_MOST_ROUNDS = 8
_MOST_SAID = 4
_FAILING_STUB = re.compile(r"(?:raises|throws) ([\w.]+)(?:\(.*\))?", re.DOTALL)
# The ranks of circumstances. One of a lower rank says more about a row.
_CAUSE, _ROUTE, _ASIDE, _VALUE = range(4)


class Circumstance(NamedTuple):
    """Something that is so in a row. `place` tells apart two conditions with one text."""

    predicate: Predicate
    place: tuple[int, int] = _NOWHERE


def _iterated(text: str) -> str:
    """The `items` of `for item in items` and of `item : items`."""
    parting = re.search(r" in | ?: ", outside_literals(text))
    walked = term(text[parting.end() :] if parting else text)
    walked = re.sub(r"^(?:enumerate|sorted|reversed|list)\(([\w.]+)\)$", r"\1", walked)
    return re.sub(r"\.(items|values|keys|entrySet|keySet)\(\)$", "", walked)


def _equal(name: str, value: str) -> Predicate:
    said = compared("equals", name, value)
    return said._replace(relation="equals") if said.relation == "same" else said


def _of_label(decision: DecisionInfo, outcome: int) -> Predicate:
    label = decision.labels[outcome].text if outcome < len(decision.labels) else ""
    named = re.sub(r"^(case|except\*?|catch)\b|( as \w+)?\s*(:|->)?$", "", label).strip()
    if decision.kind == "try":
        return Predicate("caught", term(named) or "Exception") if label else Predicate("no_error")
    if named in ("", "default", "_"):
        return Predicate("unmatched", term(decision.text))
    return _equal(decision.text, named)


def _of_step(decision: DecisionInfo, step: StepInfo) -> Iterator[tuple[Circumstance, int]]:
    whole = step.decision, -1
    if step.outcome is None:
        return
    if not decision.conditions:
        said = _of_label(decision, step.outcome)
        yield Circumstance(said, whole), _ASIDE if said.relation == "no_error" else _ROUTE
    elif decision.kind == "each":
        said = Predicate("empty", _iterated(decision.text), holds=bool(step.outcome))
        yield Circumstance(said, whole), _ROUTE
    elif not step.marks.strip("?-"):
        yield Circumstance(predicate(decision.text).negated(bool(step.outcome)), whole), _ROUTE
    else:
        for at, (mark, condition) in enumerate(zip(step.marks, decision.conditions, strict=True)):
            if mark in "TFtf":
                said = predicate(condition.text).negated(mark in "Ff")
                yield Circumstance(said, (step.decision, at)), _ROUTE if mark in "TF" else _ASIDE


def _of_value(name: str, value: str) -> Predicate:
    if failure := _FAILING_STUB.fullmatch(value):
        return Predicate("fails", term(name), failure[1].rpartition(".")[2])
    listed = bracketed(value)
    if listed and listed[0] in "[{" and listed[1] and len(value) > _LONGEST_TERM // 3:
        return Predicate("count", term(name), str(len(listed[1])))
    return _equal(name, value)


def _circumstances(function: FunctionReport, case: Case) -> dict[Circumstance, int]:
    """In the order that the row meets them, each with its rank."""
    found: dict[Circumstance, int] = {}
    entered = set()
    for step in case.steps:
        decision = function.decisions[step.decision]
        is_loop = decision.kind in ("each", "loop")
        if not (is_loop and step.outcome and step.decision in entered):  # every loop ends
            for circumstance, rank in _of_step(decision, step):
                found[circumstance] = min(rank, found.get(circumstance, rank))
        entered.add(step.decision)
    on_route = [each for each, rank in found.items() if rank == _ROUTE]
    if on_route and case.expected.kind == "raises" and _raises_itself(function, case):
        found[on_route[-1]] = _CAUSE
    for goal in function.tables[0].goals:
        if goal.kind == "boundary" and case.id in goal.cases and " = " in goal.text:
            found[Circumstance(_equal(*goal.text.split(" = ", 1)))] = _CAUSE
    values = case.inputs | case.telling_given
    if any(re.search(r'"nan"|\.NaN', each) for each in values.values()):
        found = {_unordered(each): rank for each, rank in found.items()}
    if function.language == "python":
        found = {_as_tested(each, values): rank for each, rank in found.items()}
    for name, value in values.items():
        said = _of_value(name, value)
        escapes = said.relation == "fails" and said.other == case.expected.value
        found.setdefault(Circumstance(said), _CAUSE if escapes else _VALUE)
    return found


def _raises_itself(function: FunctionReport, case: Case) -> bool:
    spans = (function.statements[at].span for at in case.statements)
    is_here = any(span.line <= case.expected.line <= span.end_line for span in spans)
    return is_here and not case.expected.implicit


def _as_tested(circumstance: Circumstance, values: Mapping[str, str]) -> Circumstance:
    """Python asks any value whether it is true. Of one that is no truth value, that is whether it
    holds something."""
    said = circumstance.predicate
    if said.relation != "true":
        return circumstance
    value = values.get(said.subject) or values.get(f"self.{said.subject}")
    is_flag = value in ("True", "False") if value else sounds_like_a_flag(said.subject)
    return circumstance._replace(predicate=said._replace(relation="true" if is_flag else "truthy"))


def _unordered(circumstance: Circumstance) -> Circumstance:
    """With a NaN about, what is not below a limit need not be at least that."""
    said = circumstance.predicate
    if said.relation not in ("below", "above") or said.holds:
        return circumstance
    return circumstance._replace(predicate=said._replace(relation=f"nan_{said.relation}"))


class Situations:
    """Those of the rows of one function. They depend on nothing outside it."""

    def __init__(self, function: FunctionReport, cases: Sequence[Case]) -> None:
        self._all = [_circumstances(function, case.as_plain) for case in cases]
        self._rows = rows = Counter(each for own in self._all for each in own)
        self._ranked = []
        for own in self._all:
            # The rarest says most, and of those the one furthest into the function.
            keys = {
                each: (rank, rows[each], at if rank == _VALUE else -at)
                for at, (each, rank) in enumerate(own.items())
                if rows[each] < len(cases) or rank == _CAUSE
            }
            ranked = sorted(keys, key=keys.__getitem__)
            # A row that passes every test which some other fails goes by the last of them.
            passed = [each for each, rank in own.items() if rank == _ROUTE]
            if len(cases) > 1 and passed and not any(own[each] <= _ROUTE for each in ranked):
                ranked.insert(0, passed[-1])
            self._ranked.append(ranked)

    def best(self, row: int) -> list[Circumstance]:
        """The one that says most, however little that is."""
        return self._ranked[row][:1]

    def in_order(self, row: int, chosen: Sequence[Circumstance]) -> list[Predicate]:
        """`age` is 5, which need not add that it is below 6."""
        own = self._all[row]
        said = [it for it, _ in groupby(each.predicate for each in own if each in chosen)]
        valued = {it.predicate.subject for it in chosen if it.place == _NOWHERE}
        bounds = [it for it in said if it.relation in ("below", "above") and it.subject in valued]
        return [each for each in said if each not in bounds]

    def told_apart(
        self, worded: Callable[[int, Sequence[Circumstance]], Hashable], first: int = 1
    ) -> list[list[Circumstance]]:
        """For each row, the fewest circumstances with which it is `worded` unlike any other.

        A row starts with its best one, and with up to `first` in all that no other row has. Rows
        count from 0. A circumstance that was needed later comes later.
        """
        chosen = [
            [
                each
                for at, each in enumerate(ranked[:first])
                if own[each] < _ASIDE and (not at or self._rows[each] == 1)
            ][::-1]
            for ranked, own in zip(self._ranked, self._all, strict=True)
        ]
        for _ in range(_MOST_ROUNDS):
            alike: dict[Hashable, list[int]] = {}
            for row, own in enumerate(chosen):
                alike.setdefault(worded(row, own), []).append(row)
            added = [pair for rows in alike.values() for pair in self._parting(rows, chosen)]
            if not added:
                break
            for row, circumstance in added:
                chosen[row].append(circumstance)
        return chosen

    def _parting(
        self, rows: Sequence[int], chosen: Sequence[Sequence[Circumstance]]
    ) -> Iterator[tuple[int, Circumstance]]:
        """For each of these rows: the best circumstance that not all of them share."""
        having = Counter(each for row in rows for each in self._ranked[row])
        best = {}
        for row in rows:
            left = (it for it in self._ranked[row] if having[it] < len(rows))
            if found := next((it for it in left if it not in chosen[row]), None):
                best[row] = found
        # Values are named only where the routes are the same.
        on_route = {row: it for row, it in best.items() if self._all[row][it] < _VALUE}
        return iter((on_route or best).items())


def _quoted(text: str) -> Phrase:
    """A long call does without its arguments."""
    if len(text) > _LONGEST_TERM and (call := bracketed(text)):
        text = f"{call[0]}…{text[-1]}"
    return code(text, _LONGEST_TERM + 12)


def has_changed(said: Predicate, earlier: Sequence[Predicate]) -> bool:
    """Whether it is at odds with an earlier one, as in a loop or after an assignment."""
    nulls = {it.subject for it in earlier if it.relation == "null" and it.holds}
    return said.negated() in earlier or said.subject in nulls


def _linking(clause: Phrase, say: Phrasebook) -> Phrase:
    """The clause in the form that it takes before another. The longest ending that fits counts."""
    forms = dict(each.split(":") for each in say.entries["linking"].split())
    *start, (kind, text) = clause.pieces
    ending = max((it for it in forms if text.endswith(it)), key=len, default="")
    if kind != "words" or not ending:
        return clause
    return Phrase((*start, Piece(kind, text.removesuffix(ending) + forms[ending])))


def in_words(predicates: Sequence[Predicate], lang: str) -> Phrase:
    """Such as "`age` is below `18` and `member` is true"."""
    say, parts = Phrasebook(lang, "situations"), []
    predicates = [each for each, _ in groupby(predicates)]
    for at, said in enumerate(predicates):
        parts += [say("then" if has_changed(said, predicates[:at]) else "and")] * bool(at)
        key = said.relation if said.holds else f"not_{said.relation}"
        clause = say(key, subject=_quoted(said.subject), other=_quoted(said.other))
        parts.append(clause if at == len(predicates) - 1 else _linking(clause, say))
    return join("", parts)


def situations(function: FunctionReport, cases: Sequence[Case], lang: str) -> list[Phrase]:
    """One for each case, and unlike the others. It is empty where there is nothing to say."""
    known = Situations(function, cases)

    def worded(row: int, chosen: Sequence[Circumstance]) -> Phrase:
        return in_words(known.in_order(row, chosen[-_MOST_SAID:]), lang)

    told = known.told_apart(worded, first=2)
    return [worded(row, chosen or known.best(row)) for row, chosen in enumerate(told)]


def when(situation: Phrase, lang: str) -> Phrase:
    """The situation as a clause. Japanese joins a noun to it otherwise than a verb."""
    kind, text = situation.pieces[-1]
    key = "when_code" if kind == "code" else "when_verb" if "ぁ" <= text[-1] <= "ん" else "when"
    return Phrasebook(lang, "situations")(key, text=situation)
