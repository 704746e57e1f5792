"""Seeded random Java methods with lambdas, streams, `Optional`s and local classes.

`java_programs.py` explains the marks. Nothing assigns a variable whose name starts with `i`, so
those that start with `ic` can be captured.
"""

from contextlib import contextmanager

from support.java_programs import Program

_STREAM, _FUNCTION = "java.util.stream.IntStream", "java.util.function"


class LambdaProgram(Program):
    def statement(self, depth):
        if depth == 0 or self.chance(0.4):
            return super().statement(depth)
        lines = [f"¶int {(name := self.fresh('ic'))} = {self.value('int')};"]
        self.variables.append(("int", name))
        if not self.cell():  # state that a lambda shares with the code around it
            lines.append(f"¶int[] {(cell := self.fresh('icell'))} = {{0}};")
            self.variables.append(("cell", cell))
        forms = (self.stream, self.optional, self.optional, self.function, self.local_class)
        return lines + self.pick(forms)(depth)

    def cell(self):
        return self.variable("cell")

    def condition(self):
        if self.cell() and self.chance(0.25):
            return f"{self.cell()}[0] {self.pick(('==', '>'))} {self.pick((0, 1, 2))}"
        return super().condition()

    @contextmanager
    def inside(self, result="int"):
        """The scope of a lambda or method with one `int` parameter, whose name it gives."""
        saved = self.variables, self.loops, self.result
        name = self.fresh("ic")
        kept = [each for each in self.variables if each[1].startswith("ic")]
        self.variables, self.loops, self.result = [*kept, ("int", name)], [], result
        yield name
        self.variables, self.loops, self.result = saved

    def body(self, depth):
        """The lines of a block that returns. `assignment` needs one variable of its own."""
        lines = [f"¶int {(own := self.fresh('v'))} = {self.value('int')};"]
        lines += self.statements(depth - 1, local=[("int", own)])
        lines += [f"¶{self.cell()}[0]++;"] * self.chance(0.5)
        return [*lines, f"¶return {self.value(self.result)};"]

    def closure(self, result, depth=0):
        with self.inside(result) as name:
            if depth and self.chance(0.3):
                return "\n".join([f"{name} -> {{", *self.body(depth), "}"])
            return f"{name} -> {self.value(result)}"

    def source_of_numbers(self):
        if self.data and self.chance(0.5):
            return f"java.util.Arrays.stream({self.array()})"
        return self.pick(
            (
                f"{_STREAM}.of({self.value('int')}, {self.value('int')})",
                f"{_STREAM}.range(0, {self.variable('int')} % 4)",
            )
        )

    def kept(self, expression):
        line = f"¶int {(name := self.fresh('v'))} = {expression};"
        self.variables.append(("int", name))
        return [line]

    def stream(self, depth):
        name = self.fresh("ic")
        test = f"¶{_FUNCTION}.IntPredicate {name} = {self.closure('boolean', depth)};"
        stages = (
            lambda: f".filter({self.closure('boolean', depth)})",
            lambda: f".filter(⟦{name}⟧)",
            lambda: f".map({self.closure('int', depth)})",
            lambda: f".takeWhile({self.closure('boolean')})",
            lambda: self.pick((".sorted()", ".limit(1)", ".distinct()")),
        )
        chain = self.source_of_numbers()
        chain += "".join(self.pick(stages)() for _ in range(self.pick((1, 2, 3))))
        ends = (
            f"{chain}.sum()",
            f"⟦{chain}.findFirst()⟫.orElse({self.value('int')})",
            f"⟦{chain}.max()⟫.orElseThrow()",
            f"⟦{chain}.anyMatch({name})⟧ ? 1 : 0",
        )
        return [test, *self.kept(self.pick(ends))]

    def optional(self, depth):
        made = f"java.util.Optional.of({self.value('int')}).filter({self.closure('boolean')})"
        asked, cell = f"⟦{made}⟫", self.cell()
        with self.inside() as name:
            action = f"{name} -> {cell}[0] += {self.value('int')}"
            self.variables.pop()
            supplier = f"() -> {self.value('int')}"
        if self.chance(0.3):
            calls = (f"ifPresent({action})", f"ifPresentOrElse({action}, () -> {cell}[0]--)")
            return [f"¶{asked}.{self.pick(calls)};"]
        calls = (
            f"orElse({self.value('int')})",
            f"orElseGet({supplier})",
            "orElseThrow()",
            "orElseThrow(IllegalStateException::new)",
        )
        return self.kept(f"{asked}.{self.pick(calls)}")

    def used_later(self, declaration, call, depth):
        """It is called twice, with other statements and a change to the shared state between."""
        lines = [*declaration, *self.kept(f"{call}({self.value('int')})")]
        lines += [*super().statement(depth - 1), f"¶{self.cell()}[0]++;"]
        return lines + self.kept(f"{call}({self.value('int')})")

    def function(self, depth):
        name = self.fresh("f")
        declaration = f"¶{_FUNCTION}.IntUnaryOperator {name} = {self.closure('int', depth)};"
        return self.used_later([declaration], f"{name}.applyAsInt", depth)

    def local_class(self, depth):
        name, cls, own = self.fresh("f"), self.fresh("C"), self.fresh("own")
        with self.inside() as parameter:
            self.variables.append(("int", own))
            members = [f"int {own};", f"int apply(int {parameter}) {{", *self.body(depth), "}"]
        if self.chance(0.5):
            declaration = [f"¶var {name} = new Object() {{", *members, "};"]
        else:
            declaration = [f"class {cls} {{", *members, "}", f"¶{cls} {name} = new {cls}();"]
        return self.used_later(declaration, f"{name}.apply", depth)
