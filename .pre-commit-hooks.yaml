- id: covanalyze
  name: covanalyze (dead code)
  description: Fails on a statement or branch that is proved unreachable.
  entry: covanalyze branch --fail-on dead --quiet
  language: python
  types_or: [python, java]
  # pre-commit counts these as Python, though they are data and a debugger's commands.
  exclude_types: [gyp, pdbrc]
  # It has workers of its own.
  require_serial: true
