"""What the rest of the package needs from a front end."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from covanalyze.base.errors import InputError
from covanalyze.base.notices import Notice
from covanalyze.base.settings import Settings
from covanalyze.base.source_files import language_of
from covanalyze.ir.data import Datum, Given, Inputs, Outcome, StubCall
from covanalyze.ir.mutants import Fault
from covanalyze.ir.nodes import Expr
from covanalyze.ir.program import Function
from covanalyze.ir.set_up import Mutators
from covanalyze.ir.types import Type
from covanalyze.ir.uninterpreted import Sources
from covanalyze.symbolic.machine import Machine, Semantics
from covanalyze.symbolic.values import Value


@dataclass
class SourceFile:
    """A parsed file. Nothing is lowered until a function's `body` is read.

    `functions` are those that a test can call, in source order. One with broken syntax is not
    among them: it is an entry of `errors`, and its name one of `broken`.
    `module` is the name to import, or the Java package; `root` is the folder that it is under.
    """

    path: Path
    text: str
    module: str
    root: Path
    functions: Sequence[Function]
    errors: Sequence[InputError] = ()
    broken: Sequence[str] = field(default_factory=tuple)
    # Where the file does not say, and the user has named one.
    encoding: str | None = None


@dataclass(frozen=True)
class Script:
    """One row as source code, for a generated test and for `--run`.

    With `imports` and `helpers` in place: run `arrange`; inside `contexts` (the items of a `with`,
    or the resources of a `try`) evaluate `call` into `result`, then run `checks`; run `restore`
    whatever happened. Only `checks` may need a test framework.
    """

    call: str
    void: bool = False
    imports: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()
    arrange: tuple[str, ...] = ()
    contexts: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    restore: tuple[str, ...] = ()
    # The exception that the call must raise, as the test names it.
    raises: str | None = None
    # Set when the row is just `callee(*arguments) == expected`, so that rows can share one test.
    callee: str | None = None
    arguments: tuple[str, ...] = ()
    expected: str | None = None
    # Why no test can run the row, as an English clause. Its test is skipped.
    skipped: str | None = None
    # Python: the functions to patch while `imports` run, since importing would call them; and the
    # top-level names of the project's modules that are then loaded.
    import_stubs: tuple[str, ...] = ()
    modules: frozenset[str] = frozenset()
    # Python: the folders that must be added to `sys.path`, relative to the source's root; and the
    # settings module with which Django must be set up before `imports` run, or else its apps.
    search_path: tuple[str, ...] = (".",)
    django_settings: str | None = None
    django_apps: tuple[str, ...] = ()
    # Python: compiled modules that must not be found, since they would replace the code under test.
    hidden_modules: tuple[str, ...] = ()
    # Python: whether the module under test must be imported before any other of its project.
    is_imported_first: bool = False
    # For `--run`: the path of each mock and named input, with the expression that reaches it.
    places: tuple[tuple[str, str], ...] = ()


class Call(NamedTuple):
    """One of several calls on one object. `inputs` leave out the receiver.

    The first has no `method`: its one argument is the object, as its constructor makes it.
    """

    method: Function | None
    inputs: Inputs
    outcome: Outcome


class Inheritance(NamedTuple):
    """What a class has from the classes that it extends. `type` is that of its instances."""

    name: str
    type: Type
    bases: Sequence[str]
    # Those that it does not override, the nearest base's first.
    methods: Sequence[Function]
    in_other_files: Collection[Function]
    for_subclasses: Collection[Function] = ()
    # The bases whose source is not in the project.
    unseen: Sequence[str] = ()


Certainty = Literal["declared", "sure", "possible", "mocked", "unresolved"]


class Reference(NamedTuple):
    """A definition that some code uses. `name` is as in a report: `Class.method`, `LIMIT`.

    A class's name stands for its heading, an imported name for the import, and `*` for a file's
    wildcard imports. `offset` is a byte of the definition, where several have that name.

    declared: a decorator, an annotation or a default names it. possible: it depends on the class
    of the receiver. mocked: rows mock the receiver. unresolved: only the member's name is known,
    so there is no `file`.
    """

    file: Path | None
    name: str
    certainty: Certainty = "sure"
    offset: int | None = None
    # Whether it stands for all overrides of the member, in subclasses of the class in `name`.
    is_virtual: bool = False


class SetUpStep(NamedTuple):
    method: str
    arguments: Sequence[Datum]


class PlainForms(Protocol):
    """Values as a specification writes them: `5000` for `new java.math.BigDecimal("5000")`.

    `suite/design/plain.py` puts objects and collections together from these, and
    `suite/audit/editing.py` reads them back.
    """

    def text(self, source: str) -> str:
        """For the expression of a value whose parts are not shown one by one."""

    def source(self, type: Type, text: str) -> str | None:
        """Undoes `text`, if that is how a value of this type is written."""

    def path(self, text: str) -> str:
        """The name of a stub or a mock, without the marks that only a test needs."""

    def is_record(self, datum: Datum) -> bool:
        """Whether it is an object of which its fields say all."""

    def is_wrapper(self, type: Type) -> bool:
        """Whether its values hold one item or none, and are shown as that item."""

    def set_up_steps(self, made: Datum) -> Sequence[SetUpStep]:
        """The calls on an input that do more than set a field."""

    def with_field(self, made: Datum, name: str) -> tuple[Function, int] | None:
        """A factory like the input's own, with one more parameter that sets the field, and the
        index of that."""


class Language(Semantics, Protocol):
    """One instance reads one project, and keeps the files that it has parsed."""

    name: str
    plain: PlainForms

    def read(self, path: Path, text: str | None = None) -> SourceFile:
        """Parse the file, or `text` as if it stood there. May raise `InputError`."""

    def notices(self, source: SourceFile) -> Sequence[Notice]:
        """What the analysis of the file so far has found amiss with its dependencies."""

    def inheritances(self, source: SourceFile) -> Sequence[Inheritance]:
        """One for each class of the file. Raises `InputError` for a syntax error in a base."""

    def mutators(self, made: Datum, fields: Set[str]) -> Mutators | None:
        """How a test can change these fields of an input object, other than by assigning them."""

    def text(self, path: Path) -> str:
        """The text that `read` would parse. May raise `InputError`."""

    def references(self, path: Path, parts: Sequence[range]) -> Iterable[Reference]:
        """What the code in these bytes of the file uses. May raise `InputError`."""

    def overridden(self, path: Path, name: str, offset: int) -> Iterable[Reference]:
        """The virtual references that may come to this member of a class."""

    def is_bare(self, function: Function) -> bool:
        """Whether it is a getter that only returns a field, or a constructor that only assigns."""

    def sources(self, function: Function, like: Sources | None = None) -> Sources:
        """The project around it, for `--diff`'s proofs. `like` is that of the other version."""

    def faults(self, function: Function) -> Sequence[Fault]:
        """Its mutants, in source order. May raise `Unsupported`."""

    def private_names(self, function: Function) -> Set[str]:
        """For a function that other files are not meant to call: the names by which its own file
        may come to it. Empty for any other."""

    def condition(self, function: Function, text: str) -> Expr:
        """A precondition over the function's parameters, as an expression that gives a `Bool`.

        Raises `InputError` for bad syntax, and `LookupError` if it uses a name that the function
        does not have.
        """

    def parse_value(self, function: Function, parameter: str | None, text: str) -> Datum:
        """Undoes `unparse`, for a parameter or (None) the result. May raise `InputError`."""

    def parse_typed(self, function: Function, type: Type, text: str) -> Datum:
        """The same for a given of this type."""

    def imported_names(self, function: Function) -> Mapping[str, str]:
        """The dotted name behind each name that its file imports, where stubs are called by
        those: `{"exists": "os.path.exists"}`."""

    def learn_exception(self, function: Function, name: str) -> bool:
        """Lets the function's stubs raise what another version of the project calls `name`, though
        no handler here names it. False if there is no such class."""

    def unparse(self, datum: Datum) -> str:
        """An expression that compiles beside the source. An object that is a result, and that no
        constructor call denotes, is shown as `Name(field=value)`."""

    def as_checked(self, datum: Datum, whole: bool = False) -> Datum:
        """A result as a test compares it. Unless it is wanted `whole`, it lacks the fields that
        a test would not assert."""

    def always_checks(self, call: StubCall, inputs: Inputs) -> bool:
        """Whether a test checks this call even if it is not `is_watched`. A stub that answers
        only the right arguments needs no check."""

    def is_skipped(self, function: Function, inputs: Inputs, outcome: Outcome) -> bool:
        """As its `script` would say, perhaps with less work."""

    def script(self, function: Function, inputs: Inputs, outcome: Outcome) -> Script: ...

    def get_attribute(self, m: Machine, value: Value, name: str) -> Value:
        """A field of an object, which in Python may stand in its class."""

    def sequence(
        self, method: Function, calls: Sequence[Call], stubs: Sequence[tuple[Given, Datum]]
    ) -> Script:
        """A test of the class of `method` that makes the calls and checks each outcome.

        Its statements are `contexts`, then `arrange`, then `restore` whatever happened. `stubs`
        number each stub's results over the whole test. Any other given is its call's own.
        """


def language_name(path: Path) -> str:
    if (name := language_of(path)) is None:
        raise InputError("not a Python (.py) or Java (.java) source file", str(path))
    return name


def open_language(name: str, settings: Settings | None = None) -> Language:
    """Raises `InputError` if the settings name dependencies that are not there."""
    front_end = import_module(f"covanalyze.languages.{name}.language")
    language: Language = front_end.create(settings or Settings())
    return language
