"""Terms, values, the heap and the evaluator. Nothing here asks which language it runs."""
