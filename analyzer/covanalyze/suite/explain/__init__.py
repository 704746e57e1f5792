"""Why a goal is infeasible or open, what else can be raised, and which inputs take a path."""
