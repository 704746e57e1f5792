- id: covanalyze
  name: covanalyze (dead code)
  description: Fails on a statement or branch that is proved unreachable.
  entry: covanalyze branch --fail-on dead --quiet
  language: python
  types_or: [python, java]
  # It has workers of its own.
  require_serial: true
