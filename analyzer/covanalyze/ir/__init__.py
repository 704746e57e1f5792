"""The language-neutral form of a function. Imports nothing else from the package."""
