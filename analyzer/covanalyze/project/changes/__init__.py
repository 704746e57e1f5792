"""`--diff`: what has changed since a git revision, and what that reaches."""
