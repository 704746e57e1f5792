"""`if (log.isDebugEnabled()) { ... }`, where the logger is static.

No test can replace such a logger, and its level depends on how logging is configured. So the `if`
is no decision, and what it guards is no goal.
"""

from covanalyze.ir import nodes as ir
from covanalyze.languages.java.library import effects
from covanalyze.languages.java.lowering import decisions, library_calls, places
from covanalyze.languages.java.lowering.frame import Frame
from covanalyze.languages.java.program.functions import Synthetic
from covanalyze.languages.java.semantics import logs
from covanalyze.languages.java.syntax.tree import Syntax

# With one of these in it, the guarded code does more than log.
_ESCAPES = [f"{kind}_statement" for kind in ("return", "throw", "break", "continue", "yield")]


def _is_logger(f: Frame, name: Syntax) -> bool:
    if name.kind != "identifier" or name.text in f.names:
        return False
    fields = (cls.find_field(name.text) for cls in f.cls.enclosing())
    is_static = getattr(next(filter(None, fields), None), "static", True)
    found = places.find_variable(f, name.text, name.line) if is_static else None
    return bool(found and effects.LOGGERS.fullmatch(library_calls.qualified(f, found.type)))


def _conjuncts(test: Syntax) -> list[Syntax]:
    test, later = test.bare, []
    while test.kind == "binary_expression" and test["operator"].text == "&&":
        later.append(test["right"])
        test = test["left"].bare
    return [test, *reversed(later)]


def is_fixed_level(f: Frame, statement: Syntax) -> bool:
    """Further conditions may follow, after `&&`. They too run only if the level is on."""
    test = _conjuncts(statement["condition"])[0]
    if test.kind != "method_invocation" or statement.get("alternative"):
        return False
    logger = test.get("object")
    if not (logger and logs.LEVEL_QUERY.fullmatch(test["name"].text) and _is_logger(f, logger)):
        return False
    if any(statement["condition"].descendants("instanceof_expression")):  # it may bind a name
        return False
    own = {each["name"].text for each in statement.descendants("variable_declarator")}
    stores = statement.descendants("assignment_expression", "update_expression")
    assigned = {(each.get("left") or each.children[0]).text for each in stores}
    return assigned <= own - set(f.names) and not any(statement.descendants(*_ESCAPES))


def lower(f: Frame, statement: Syntax) -> ir.Stmt:
    body = f.nested(statement["consequence"])
    for each in reversed(_conjuncts(statement["condition"])[1:]):
        body = (ir.If(decisions.decide(f, each, "if").expr, body, ()),)
    guarded = Synthetic("logging", statement.line, lambda _: body)
    guarded.nodes = [statement]
    return ir.Op(logs.guarded(guarded), (), statement.line)
