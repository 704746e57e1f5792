"""What an analysis found, as plain data that can cross between processes.

Nothing here is worded in a human language, except `GoalResult.label`, which is the JSON's.
"""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.criteria.options import Options
from covanalyze.ir.data import Cause
from covanalyze.ir.graph import Graph
from covanalyze.ir.mutants import Mutant
from covanalyze.ir.nodes import DecisionKind, Label, Span, Statement
from covanalyze.ir.validity import Broken
from covanalyze.languages.language import Script

Status = Literal["covered", "infeasible", "unknown"]
# As totals count goals: "covered" then leaves out the unchecked.
State = Literal["covered", "unchecked", "infeasible", "unknown"]
STATES: tuple[State, ...] = ("covered", "unchecked", "infeasible", "unknown")
# Why code is dead on purpose. assert: an assertion holds. unreachable: `assert_never` or the like.
# default: it only throws, where no case has matched.
Guard = Literal["assert", "unreachable", "default"]
# The label of a goal of the kind "function".
WHOLE_FUNCTION = "the whole function"


class ConditionInfo(NamedTuple):
    text: str
    span: Span


class DecisionInfo(NamedTuple):
    """With conditions, outcome 0 is true and 1 is false. Otherwise there is one for each label,
    and a `try` has one more: no exception was caught."""

    kind: DecisionKind
    text: str
    span: Span
    conditions: tuple[ConditionInfo, ...] = ()
    labels: tuple[Label, ...] = ()


class StepInfo(NamedTuple):
    """One evaluation of `decisions[decision]`. `outcome` is None if an exception cut it short.

    `marks` has a character for each condition: `T` or `F` if it ran, `t` or `f` if it was skipped
    but would have had that value, `-` if it has no value, `?` if that is not known. It is empty
    in a goal that leaves the conditions free.
    """

    decision: int
    outcome: int | None
    marks: str = ""


@dataclass(frozen=True)
class Expected:
    """`value` is an expression (None for `void`), or the name of the exception raised.

    `changes` pairs an expression, such as `self.count`, with what it then equals. For an unknown
    result, `cause` says why, and the call may have outside effects unless `harmless`.
    """

    kind: Literal["returns", "raises", "unknown"]
    value: str | None = None
    message: str | None = None
    implicit: bool = False
    line: int = 0
    changes: tuple[tuple[str, str], ...] = ()
    printed: str = ""
    cause: Cause | None = None
    harmless: bool = True
    # The exception's fields, each with its value.
    error_fields: tuple[tuple[str, str], ...] = ()
    # The calls made on stubs, in order, each as source text.
    calls: tuple[str, ...] = ()
    # The stubs that another row calls for their effect, and this one leaves alone.
    not_called: tuple[str, ...] = ()


class PlainRow(NamedTuple):
    """A row's values as a specification shows them: see `suite/design/plain.py`.

    The names in `inputs` may be paths, such as `order.total`. `set_up` has the calls that were made
    on the inputs beforehand.
    """

    inputs: dict[str, str]
    given: dict[str, str]
    expected: Expected
    evident: frozenset[str] = frozenset()
    set_up: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    """A row. `steps` are in the order met; a long route keeps each distinct step only once."""

    id: int
    inputs: dict[str, str]
    given: dict[str, str]
    expected: Expected
    steps: tuple[StepInfo, ...] = ()
    # Indexes into the function's statements.
    statements: frozenset[int] = frozenset()
    confirmed: bool = False
    # For a path, in the source's terms: the inputs that take it, and what they all return.
    region: str | None = None
    formula: str | None = None
    # Whether some ordering comparison is met with its two sides equal or adjacent.
    on_boundary: bool = False
    # What the analysis had predicted, where `--run` saw something else.
    disagreement: str | None = None
    script: Script | None = None
    # Why `--run` did not confirm it, as an English clause.
    unconfirmed: str | None = None
    # Why the front end skips its test, as an English clause. Known even with no `script`.
    skipped: str | None = None
    # The names in `given` that a reader can do without, such as a call's unused result.
    evident: frozenset[str] = frozenset()
    # The declared constraints that its inputs break.
    broken: tuple[Broken, ...] = ()
    plain: PlainRow | None = None

    @property
    def as_plain(self) -> "Case":
        """The case with plain values in place of source text."""
        if self.plain is None:
            return self
        inputs, given, expected, evident, _ = self.plain
        return replace(self, inputs=inputs, given=given, expected=expected, evident=evident)

    @property
    def telling_given(self) -> dict[str, str]:
        return {name: value for name, value in self.given.items() if name not in self.evident}

    @property
    def checked(self) -> bool:
        """Whether its test runs, and has a result to assert."""
        return self.skipped is None and self.expected.kind != "unknown"


class Fact(NamedTuple):
    """One side of a conflict.

    condition: the source condition `text` has `value`. label: the switch label or handler `text`
    is (or is not) taken. assumption: an `--assume`. constant: the named constant.
    """

    kind: Literal["condition", "label", "assumption", "constant"]
    text: str
    line: int = 0
    value: bool = True


class Proof(NamedTuple):
    """Why a goal is infeasible.

    - conflict: the `facts` cannot all hold. With one condition among them, it never has that value.
    - enclosed: it lies behind the outcome `facts[0]`, itself infeasible.
    - unreachable: every route leaves, or loops, before it.
    - coupled: no two evaluations differ in this condition alone and in their outcome.
    - equivalent: a mutant has the function's result and effects for every input.
    """

    kind: Literal["conflict", "enclosed", "unreachable", "coupled", "equivalent"]
    facts: tuple[Fact, ...] = ()


@dataclass(frozen=True)
class GoalResult:
    """What `kind` asks for:

    - statement: `statements[statement]` runs.
    - outcome, combination: `steps[0]` happens. path: just `steps` happen, in order. An infeasible
      or unknown path may be a beginning, which stands for every path that starts that way.
    - condition: condition `condition` of `decision` has `value`.
    - pair: it alone flips the decision. `pair` holds the two evaluations, each with its case.
      Where a unique-cause pair is infeasible, `masking` says how a masking pair fares.
    - boundary: the two sides of that comparison stand as `text` says, such as `age = 17`.
    - mutant: some row's behaviour shows the fault in `mutant`. An infeasible one is equivalent.
    - function: it runs. Only where no other goal would show that nothing tests it.

    A covered goal is `unchecked` if no checked case covers it; a pair needs one for each half.
    """

    kind: Literal[
        "statement",
        "outcome",
        "condition",
        "pair",
        "combination",
        "path",
        "boundary",
        "mutant",
        "function",
    ]
    label: str
    line: int
    status: Status
    cases: tuple[int, ...] = ()
    statement: int | None = None
    decision: int | None = None
    condition: int | None = None
    value: bool | None = None
    text: str = ""
    steps: tuple[StepInfo, ...] = ()
    pair: tuple[tuple[int, StepInfo], ...] = ()
    masking: Status | None = None
    proof: Proof | None = None
    cause: Cause | None = None
    unchecked: bool = False
    # Among a table's `dead` only.
    guard: Guard | None = None
    mutant: Mutant | None = None
    # Among `dead` under `--diff`: it is proved that the old version could not reach it either.
    was_dead: bool = False

    @property
    def state(self) -> State:
        return "unchecked" if self.unchecked else self.status


class Assumption(NamedTuple):
    """annotation: `text` is `name: type`. inferred: the same, for rows only; proofs do not use it.
    assume: an `--assume`. constant: a name that proofs take as fixed."""

    kind: Literal["annotation", "inferred", "assume", "constant"]
    text: str


class PassedOver(NamedTuple):
    """Code that the criterion is about, but that has no goals.

    nested: a lambda, generator, inner function or class. call: a library call that chooses, such as
    `orElseThrow`. comparison: under `boundary`, one whose sides are not numbers.
    statement: one that the rows are meant to run, and that no checked row does.
    logging: an `if` that asks a static logger for its level, and the code that it guards.
    """

    kind: Literal["nested", "call", "comparison", "statement", "logging"]
    text: str
    span: Span


@dataclass(frozen=True)
class Table:
    """One criterion on one function."""

    criterion: str
    cases: tuple[Case, ...]
    goals: tuple[GoalResult, ...]
    lower_bound: int
    # Statements and outcomes proved unreachable, whatever the criterion.
    dead: tuple[GoalResult, ...] = ()
    # Uncaught implicit exceptions that no row shows, each with an input. Their ids are 0.
    can_also_raise: tuple[Case, ...] = ()
    # path: at most this many more paths exist past `--max-paths`.
    paths_left_out: int = 0
    # basis: the cyclomatic number.
    cyclomatic: int | None = None
    # At most this many more entries belong in `can_also_raise`.
    raises_left_out: int = 0
    passed_over: tuple[PassedOver, ...] = ()

    @property
    def has_open_ends(self) -> bool:
        """Whether more rows may be needed than those for the goals that are covered."""
        return bool(self.count("unknown") or self.passed_over)

    @property
    def minimal(self) -> bool:
        return self.lower_bound >= len(self.cases)

    def count(self, status: Status) -> int:
        return sum(goal.status == status for goal in self.goals)

    def total(self, state: State) -> int:
        return sum(goal.state == state for goal in self.goals)


class ThroughCallers(NamedTuple):
    """How a test file reaches a private function. Its report is that of direct calls even so.

    `direct` has the ids of the cases that no test of a caller replaces. Each of `added` is the
    report of a caller, with only the cases that are there for the private function's goals. It has
    those goals, and the statements and decisions of both functions.
    """

    direct: frozenset[int]
    added: "tuple[FunctionReport, ...]" = ()


@dataclass(frozen=True)
class FunctionReport:
    """`tables` has one entry, or one for each criterion under `summary`.

    `graph` is the flow graph. `module` is the name to import, or the Java package.
    """

    file: str
    language: str
    module: str
    name: str
    signature: str
    span: Span
    statements: tuple[Statement, ...]
    decisions: tuple[DecisionInfo, ...]
    tables: tuple[Table, ...]
    assumptions: tuple[Assumption, ...] = ()
    graph: Graph | None = None
    # Set when the time budget ran out, or the body could not be analysed at all.
    cut_short: Cause | None = None
    # Why `--run` could not run it. Its rows are then the analysis's alone.
    not_run: InputError | None = None
    change: "FunctionChange | None" = None
    # A getter or constructor that does too little to get a test, and that the user has not named.
    is_bare: bool = False
    # Under `--diff`: whether it is a caller for which no cases were designed. Its table is empty.
    only_compared: bool = False
    through_callers: ThroughCallers | None = None
    # The parameters that a call can pass by position, without the receiver.
    positional: tuple[str, ...] = ()

    def span_of(self, goal: GoalResult) -> Span:
        if goal.statement is not None:
            return self.statements[goal.statement].span
        if goal.mutant:
            return goal.mutant.span
        index = goal.steps[0].decision if goal.steps else goal.decision
        if index is None:
            return self.span
        decision = self.decisions[index]
        if goal.condition is not None:
            return decision.conditions[goal.condition].span
        outcome = goal.steps[0].outcome if goal.steps else None
        if outcome is not None and outcome < len(decision.labels) and decision.labels[outcome].text:
            return decision.labels[outcome].span
        return decision.span


class Difference(NamedTuple):
    """Inputs on which two versions of a function behave differently."""

    inputs: dict[str, str]
    given: dict[str, str]
    old: Expected
    new: Expected
    # As for a `Case`.
    evident: frozenset[str] = frozenset()
    # The same with plain values in place of source text.
    plain: "Difference | None" = None
    # The parameters that the call leaves out, so that each version takes its own default.
    omitted: tuple[str, ...] = ()
    # The old and the new version's row. If they have scripts, the test of each passes on its own
    # version and fails on the other.
    cases: tuple[Case, Case] | None = None


@dataclass(frozen=True)
class Comparison:
    """`same` is proved: equal results, exceptions and changes for every input. For `unknown`,
    `cause` says why.

    `redecorated` names the function, or the callees, whose decorators or annotations have changed.
    `left_out` differences were found besides those listed.
    """

    verdict: Literal["differs", "same", "unknown"]
    differences: tuple[Difference, ...] = ()
    cause: Cause | None = None
    redecorated: tuple[str, ...] = ()
    left_out: int = 0

    @property
    def is_harmless(self) -> bool:
        """Whether the function's own edit changes nothing."""
        return self.verdict == "same" or self.cause == Cause("same_calls")


class ChangedDefinition(NamedTuple):
    """A function, variable, class heading or import that has changed, appeared or gone.

    `file` is an absolute path in the working tree. One that is gone has no `span` there.
    """

    file: str
    name: str
    span: Span | None


class SkippedCaller(NamedTuple):
    """An unchanged function that `uses` these changed names, and that was not compared.

    limit: enough nearer callers were. mocked: it reaches the change only through a collaborator,
    which its rows would mock. unresolved: it has the name in it, but may mean a namesake.
    same: the changed functions that it calls are proved to behave as before.
    """

    file: str
    name: str
    line: int
    uses: tuple[str, ...]
    reason: Literal["limit", "mocked", "unresolved", "same"]


@dataclass(frozen=True)
class FunctionChange:
    """Why `--diff` reports a function. It `uses` these changed names, directly or `through` these
    functions, whose own text is as it was."""

    kind: Literal["new", "changed", "caller"]
    uses: tuple[str, ...] = ()
    comparison: Comparison | None = None
    through: tuple[str, ...] = ()
    # Whether other files are not meant to call it.
    is_private: bool = False
    # The changes that it is known to run: its own, those that it uses, those that they use, …
    depends_on: tuple[ChangedDefinition, ...] = ()
    # For one that has been renamed or moved: its old name, and its old file if that is another.
    old_name: str | None = None
    old_file: str | None = None
    # Whether its statements are written as they were, whatever has happened to its declaration.
    same_body: bool = False


Part = Literal[
    "whole",
    "name",
    "file",
    "decorator",
    "modifier",
    "type",
    "hint",
    "value",
    "parameter",
    "default",
    "returns",
    "throws",
    "base",
    "order",
]


class Edit(NamedTuple):
    """One part of a declaration or statement, as source text. None where a version lacks it.

    `within` says where the part stands: in which parameter, decorator or entry of a table. The
    part "whole" is all of something that is added or removed. A "hint" is a Python type that is
    only spelt another way, or that is new where no framework is likely to read it.
    """

    part: Part
    old: str | None
    new: str | None
    within: str = ""


# These are declarations. A variable is a module's, a member is an enum's, and a call is a statement
# that configures something, such as `app.include_router(…)`.
Declared = Literal["file", "class", "function", "field", "variable", "member", "call"]
# This is code whose behaviour is not compared: a body is that of a function which has no report,
# and a file is unreadable if either version is.
Uncompared = Literal["import", "statement", "body", "unreadable"]


class CodeChange(NamedTuple):
    """A change that `--diff` reads from the syntax alone.

    `name` is empty for the file itself. For what is removed, `line` is 0.
    """

    kind: Declared | Uncompared
    file: str
    line: int
    name: str
    edits: tuple[Edit, ...] = ()

    @property
    def is_declaration(self) -> bool:
        return self.kind in get_args(Declared)

    @property
    def is_added(self) -> bool:
        return [(edit.part, edit.old) for edit in self.edits] == [("whole", None)]

    @property
    def is_moved(self) -> bool:
        return [edit.part for edit in self.edits] == ["file"]

    @property
    def is_removed(self) -> bool:
        return [(edit.part, edit.new) for edit in self.edits] == [("whole", None)]


@dataclass(frozen=True)
class Report:
    """`sources` maps each file to its text. `removed` has the file and name of each function
    that is gone since `revision`."""

    options: Options
    functions: tuple[FunctionReport, ...]
    errors: tuple[InputError, ...] = ()
    sources: dict[str, str] = field(default_factory=dict)
    revision: str | None = None
    removed: tuple[tuple[str, str], ...] = ()
    # That of the sources, by Python's name for it, where the user has named one.
    encoding: str | None = None
    # An audit's tests are written to files of their own names.
    is_audit: bool = False
    # About an audit's table of cases.
    notices: tuple[Notice, ...] = ()
    # Under `--diff`, the nearest first.
    skipped_callers: tuple[SkippedCaller, ...] = ()
    # Since `revision`: the changes to declarations, and to code that belongs to no function here.
    code_changes: tuple[CodeChange, ...] = ()
