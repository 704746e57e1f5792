"""Running the intermediate form: statements, decisions, loops and handlers."""
