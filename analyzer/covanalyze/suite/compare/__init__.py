"""`--diff`: telling two versions of a function apart."""
