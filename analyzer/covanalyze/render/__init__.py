"""Result types to output formats."""
