"""Where a test can call a constructor that the rows do without, since it would do nothing."""

import ast

from covanalyze.languages.python.program import data_classes, outside_classes
from covanalyze.languages.python.program.classes import UserClass
from covanalyze.languages.python.program.functions import Def
from covanalyze.languages.python.semantics import outside_bases


def does_nothing(cls: UserClass) -> bool:
    """Whether `cls()` is the same as `cls.__new__(cls)`, as it is for Django's views."""
    if outside_bases.has_own_new(cls) or outside_bases.has_own_way_of_calling(cls):
        return False
    for each in outside_classes.ancestors(cls):
        if isinstance(each, UserClass):
            method = each.method("__init__") if "__init__" in each.variables else None
            is_idle = _is_idle(method) if method else "__init__" not in each.variables
            if not is_idle or data_classes.option(each, "init"):
                return False
        elif not isinstance(each, type) or each.__init__ is not object.__init__:  # type: ignore[misc]
            return False
    return True


def _is_idle(method: Def) -> bool:
    """Whether it takes no argument, and at most goes through the keywords that it is not given."""
    arguments = method.node.args
    if method.decorators or len(arguments.posonlyargs + arguments.args + arguments.kwonlyargs) > 1:
        return False
    keywords = f"{arguments.kwarg.arg}.items()" if arguments.kwarg else None
    return all(
        isinstance(each, ast.Pass)
        or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        or (isinstance(each, ast.For) and not each.orelse and ast.unparse(each.iter) == keywords)
        for each in method.node.body
    )


def is_plain_exception(cls: type) -> bool:
    """Whether a library's exception has no constructor but that of `Exception`."""
    own = (each for each in cls.__mro__ if each not in Exception.__mro__)
    return not any({"__init__", "__new__"} & vars(each).keys() for each in own)
