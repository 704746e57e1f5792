"""What a row passes in: receivers and arguments, how they are built, and values given as text."""
