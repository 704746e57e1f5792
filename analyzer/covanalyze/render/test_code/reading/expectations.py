"""What a test expects of each call that it makes, whatever its language and its layout."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

# The subject of the expectation about how the call ends.
OUTCOME = "result"
# Its value where the test only lets the call return, and the start of its value for an exception.
RETURNS, RAISES = "returns", "raises "
# A text, or a name that is neither an attribute nor a keyword argument.
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.$])[\w$]+(?![\w$]|=(?!=))""")


def substituted(text: str, names: Mapping[str, str]) -> str:
    return _TOKEN.sub(lambda found: names.get(found[0], found[0]), text)


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


class Expectation(NamedTuple):
    """`subject` and `value` are as the test has them. Tests are compared by the other fields, in
    which no variable has its own name. `after` are earlier checks that may have had an effect."""

    subject: str
    value: str
    same_subject: str
    same_value: str
    after: tuple[str, ...] = ()


@dataclass
class CheckedCall:
    """Two with one `situation` make the same call after the same set-up.

    `has_set_up` unless `call` says it all. `origin` is the module or the package under test.
    """

    test: str
    call: str
    origin: str
    situation: tuple[str, ...]
    has_set_up: bool
    expectations: list[Expectation] = field(default_factory=list)
    is_last: bool = False

    @property
    def outcome(self) -> str | None:
        return next((it.value for it in self.expectations if it.subject == OUTCOME), None)


class _Statement(NamedTuple):
    text: str
    declares: str = ""
    # Whether its value reads well in the place where the variable is used.
    can_be_inlined: bool = False


class Reading:
    """Told the statements of one test in turn, it finds the calls and what is expected of them."""

    def __init__(self, test: str) -> None:
        self._test = test
        self._history: list[_Statement] = []
        self._calls: list[CheckedCall] = []
        # Since the latest call: the variables declared, and what else may have had an effect.
        self._aliases: dict[str, str] = {}
        self._after: list[str] = []
        self._canonical: dict[str, str] = {}

    @property
    def has_acted(self) -> bool:
        return bool(self._calls)

    @property
    def has_checked(self) -> bool:
        """Whether the latest call has a check besides its outcome."""
        return any(it.subject != OUTCOME for call in self._calls[-1:] for it in call.expectations)

    def arrange(self, text: str) -> None:
        self._history.append(_Statement(text))
        self._after += [text] * self.has_acted

    def declare(self, name: str, value: str, can_be_inlined: bool = True) -> None:
        self._history.append(_Statement(value, name, can_be_inlined))
        if self.has_acted:
            self._aliases[name] = substituted(value, self._aliases)

    def act(self, call: str, outcome: str | None, origin: str = "") -> None:
        *before, made = statements = self._inlined([*self._history, _Statement(call)])
        declared = [each.declares for each in before if each.declares]
        numbers = {name: f"${number}" for number, name in enumerate(declared)}
        self._canonical = numbers | {
            name: substituted(value, numbers) for name, value in self._canonical.items()
        }
        situation = (origin, *(substituted(each.text, numbers) for each in statements))
        self._calls.append(CheckedCall(self._test, made.text, origin, situation, bool(before)))
        self._history.append(_Statement(call))
        self._aliases, self._after = {}, []
        if outcome is not None:
            self.check(OUTCOME, outcome)

    def _inlined(self, statements: list[_Statement]) -> list[_Statement]:
        """Without the variables that are used once, which a test has only for its checks."""
        self._canonical = {}
        kept: list[_Statement] = []
        for at, each in enumerate(statements):
            each = each._replace(text=substituted(each.text, self._canonical))
            uses = sum(tokens(later.text).count(each.declares) for later in statements[at + 1 :])
            if each.can_be_inlined and uses == 1:
                self._canonical[each.declares] = each.text
            else:
                kept.append(each)
        return kept

    def check(self, subject: str, value: str, may_act: bool = False) -> None:
        """`may_act` if evaluating the subject runs the user's code."""
        subject, value = substituted(subject, self._aliases), substituted(value, self._aliases)
        same = (substituted(each, self._canonical) for each in (subject, value))
        found = Expectation(subject, value, next(same), next(same), tuple(self._after))
        own = self._calls[-1].expectations
        if subject == OUTCOME:  # it says more than that the call returns
            own[:] = [each for each in own if each.subject != OUTCOME]
        own.append(found)
        if may_act:
            self._after.append(found.same_subject)
            self._history.append(_Statement(subject))

    def calls(self) -> Iterator[CheckedCall]:
        for each in self._calls:
            each.is_last = each is self._calls[-1]
            yield each
