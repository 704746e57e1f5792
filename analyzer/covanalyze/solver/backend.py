"""One z3 context that speaks one encoding."""

import contextlib
import ctypes
import platform
from collections.abc import Sequence
from typing import Literal

import z3

from covanalyze.solver.bitvectors import BitVectors
from covanalyze.solver.encoding import Encoding, SmtScript, Theory, parse
from covanalyze.solver.ieee import Doubles
from covanalyze.solver.integers import Integers
from covanalyze.solver.reals import Reals
from covanalyze.symbolic.nodes import Node, Term, bottom_up

Kind = Literal["real", "sound-real", "bits", "double"]

# Bit-blasting up front is far quicker than the incremental core for vectors and doubles.
_BIT_BLAST = (
    "(check-sat-using (then simplify propagate-values fpa2bv simplify solve-eqs"
    " (or-else (then max-bv-sharing bit-blast (fail-if (not is-propositional)) sat) smt)))"
)
_CHECK = {"bits": _BIT_BLAST, "double": "(check-sat-using (then simplify fpa2bv simplify smt))"}


def _keep_freed_memory() -> None:
    """A context takes large tables. If glibc hands them back to the system when it is freed, the
    next context spends 20 ms on page faults instead of 3 ms in all."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        set_option = ctypes.CDLL(None).mallopt
        set_option(trim_threshold, 128 << 20)
        set_option(mmap_threshold, 32 << 20)


_keep_freed_memory()


def _encoding(kind: Kind) -> Encoding:
    script = SmtScript()
    if kind in ("real", "sound-real"):
        integers = Integers(script)
        return Encoding(script, integers, Reals(script, integers, sound=kind == "sound-real"))
    whole: Theory = BitVectors(script) if kind == "bits" else Integers(script)
    return Encoding(script, whole, Doubles(script, whole))


class Backend:
    """A context of its own keeps answers independent of what else the process has solved."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._encoding = _encoding(kind)
        self._context = z3.Context()
        self._asserted = 0
        self._in_facts: set[Node] = set()
        self._send("(set-option :produce-unsat-cores true)" if kind not in _CHECK else "")

    def _send(self, commands: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(self._context.ref(), commands))

    def solve(
        self,
        facts: Sequence[Node],
        assumptions: Sequence[Node],
        variables: Sequence[Node],
        steps: int,
        seconds: float,
        want_core: bool = False,
    ) -> dict[Node, Term] | list[Node] | None:
        """Values for `variables`, or assumptions that conflict, or None if it cannot tell.

        `facts` only ever grows from one call to the next.
        """
        script = self._encoding.script
        self._encoding.write([*facts[self._asserted :], *assumptions])
        commands, script.pending = script.pending, []
        for node in list(bottom_up(facts[self._asserted :], self._in_facts)):
            self._in_facts.add(node)
            commands += script.axioms.get(node, ())
        commands += [f"(assert {script.names[fact]})" for fact in facts[self._asserted :]]
        self._asserted = len(facts)
        named = want_core and self._kind not in _CHECK
        commands.append("(push)")
        for node in bottom_up(assumptions, self._in_facts):
            commands += script.axioms.get(node, ())
        commands += [
            f"(assert (! {script.names[term]} :named a{index}))"
            if named
            else f"(assert {script.names[term]})"
            for index, term in enumerate(assumptions)
        ]
        self._send("\n".join(commands))
        try:
            verdict = self._send(
                f"(set-option :rlimit {steps})(set-option :timeout {max(1, int(seconds * 1000))})"
                + _CHECK.get(self._kind, "(check-sat)")
            ).strip()
            self._send(_NO_LIMITS)
            if verdict == "sat":
                return self._values(variables)
            if verdict == "unsat" and named:
                (core,) = parse(self._send("(get-unsat-core)"))
                return [assumptions[index] for index in sorted(int(name[1:]) for name in core)]
            return list(assumptions) if verdict == "unsat" else None
        except z3.Z3Exception:  # a tactic that runs out of budget reports it as an error
            return None
        finally:
            self._recover()

    def _recover(self) -> None:
        with contextlib.suppress(z3.Z3Exception):  # the first command clears a pending error
            self._send(_NO_LIMITS)
        self._send("(pop)")

    def _values(self, variables: Sequence[Node]) -> dict[Node, Term]:
        names, theories = self._encoding.script.names, self._encoding.theories
        wanted = [(node, theories[node.sort].observed(names[node])) for node in variables]
        if not wanted:
            return {}
        asked = " ".join(name for _, observed in wanted for name in observed)
        answers = dict(map(tuple, parse(self._send(f"(get-value ({asked}))"))[0]))
        return {
            node: theories[node.sort].decode(node, [answers[name] for name in observed])
            for node, observed in wanted
        }


_NO_LIMITS = "(set-option :rlimit 0)(set-option :timeout 4294967295)"
