"""Python's syntax tree as the intermediate form.

Each class extends the one before it: `Places`, `Decisions`, `Expressions`, `Patterns`,
`Statements`. A new statement form is a case in `Statements._statement`.
"""
