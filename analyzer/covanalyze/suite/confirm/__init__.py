"""`--run`: checking rows against the real runtime, which `runtime/` supplies."""
