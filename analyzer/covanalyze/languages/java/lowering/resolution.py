"""Choosing the overload that a call means, and lowering its arguments to fit."""

from collections.abc import Sequence
from typing import NamedTuple

from covanalyze.languages.java.lowering.conversions import convert
from covanalyze.languages.java.lowering.frame import Frame, Typed, operation
from covanalyze.languages.java.program import overloads, types
from covanalyze.languages.java.program.functions import UserMethod
from covanalyze.languages.java.program.signatures import Signature
from covanalyze.languages.java.program.types import UNKNOWN, StaticType
from covanalyze.languages.java.semantics import arrays
from covanalyze.languages.java.syntax.tree import Syntax

LAMBDAS = ("lambda_expression", "method_reference")
_STATEMENTS = ("method_invocation", "assignment_expression", "update_expression")


def lambda_formals(node: Syntax) -> list[Syntax]:
    listed = node["parameters"]
    return [listed] if listed.kind == "identifier" else listed.children


def lambda_shape(node: Syntax) -> overloads.Lambda:
    if node.kind == "method_reference":
        return overloads.Lambda(None)
    body = node["body"]
    either = body.kind in (*_STATEMENTS, "object_creation_expression")
    has_value: bool | None = None if either else True
    if body.kind == "block":
        inner = list(body.descendants("lambda_expression", "class_body"))
        own = [
            each
            for each in body.descendants("return_statement")
            if not any(other.start <= each.start < other.end for other in inner)
        ]
        ends = bool(body.children) and body.children[-1].kind == "expression_statement"
        has_value = bool(own[0].children) if own else False if ends or not body.children else None
    return overloads.Lambda(len(lambda_formals(node)), has_value)


Arguments = Sequence[Syntax | Typed]


class Resolved(NamedTuple):
    """`signature` is None if we cannot tell which is meant."""

    signature: Signature | None
    arguments: list[Typed]
    result: StaticType = UNKNOWN


def _is_accessible(f: Frame, signature: Signature) -> bool:
    method = signature.target
    if not isinstance(method, UserMethod) or "public" in method.modifiers:
        return True
    if method.private:
        return f"{method.owner.qualified}.".startswith(f"{f.cls.enclosing()[-1].qualified}.")
    inherits = any(method.owner.qualified in cls.ancestors for cls in f.cls.enclosing())
    return method.unit.package == f.unit.package or ("protected" in method.modifiers and inherits)


def resolve_call(
    f: Frame,
    candidates: Sequence[Signature],
    receiver: StaticType,
    written: Arguments,
    at: Syntax,
    wanted: StaticType = UNKNOWN,
    diamond: bool = False,
) -> Resolved:
    count, line = len(written), at.line
    candidates = [each for each in candidates if each.takes(count)]
    candidates = [each for each in candidates if _is_accessible(f, each)] or candidates

    def inference_for(signature: Signature) -> overloads.Inference:
        inference = overloads.Inference(signature, receiver, diamond)
        inference.hint(signature.result, wanted)
        if explicit := at.child("type_arguments"):
            for variable, given in zip(signature.variables, explicit.children, strict=False):
                inference.learn(variable, f.resolve(given))
        return inference

    # With a single candidate, each argument can be told what is wanted of it.
    only = candidates[0] if len(candidates) == 1 and not candidates[0].varargs else None
    early = only and inference_for(only)
    lowered: list[Syntax | Typed] = []
    for index, each in enumerate(written):
        if isinstance(each, Syntax) and each.bare.kind not in LAMBDAS:
            hint = early.apply(only.parameters[index]) if only and early else UNKNOWN
            each = f.expression(each, hint)
        if only and early and isinstance(each, Typed):
            early.learn(only.parameters[index], each.type)
        lowered.append(each)
    static_types = [it.type if isinstance(it, Typed) else lambda_shape(it.bare) for it in lowered]
    chosen = overloads.choose(candidates, receiver, static_types)
    if chosen is None:
        plain = [it if isinstance(it, Typed) else f.expression(it) for it in lowered]
        return Resolved(None, plain)
    signature, spread = chosen
    inference, declared = inference_for(signature), signature.expanded(count, spread)
    for index, (type, each) in enumerate(zip(declared, written, strict=True)):
        if isinstance(each, Syntax) and each.bare.kind == "switch_expression" and not only:
            lowered[index] = f.expression(each, type.erased)  # now it has a target type
    for type, each in zip(declared, lowered, strict=True):
        if isinstance(each, Typed):
            inference.learn(type, each.type)
    arguments = [
        convert(f, it, type, line) if isinstance(it, Typed) else _closure(f, it, type, inference)
        for type, it in zip(declared, lowered, strict=True)
    ]
    if spread:
        fixed = len(signature.parameters) - 1
        packed = inference.apply(signature.parameters[-1])
        if packed.element.upper.kind in ("unknown", "foreign"):
            packed = signature.parameters[-1].erased
        arguments[fixed:] = [operation(arrays.literal(packed), arguments[fixed:], packed, line)]
    return Resolved(signature, arguments, inference.apply(signature.result))


def _closure(f: Frame, node: Syntax, declared: StaticType, inference: overloads.Inference) -> Typed:
    closure, gives = f.closure(node.bare, inference.apply(declared))
    if method := overloads.functional_method(declared):
        result = types.substitute(method.result, types.bindings_for(declared, method.owner))
        inference.learn(result, gives)
    return closure


def call_title(at: Syntax) -> str:
    arguments = at.get("arguments")
    return at.shown_until(arguments.start) if arguments else at.shown
