"""`audit --diff -- COMMAND`: whether the user's tests notice each change."""
