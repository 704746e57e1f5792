"""Syntax as data: grammars of the model files and tree-sitter queries."""
