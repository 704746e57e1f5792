"""Proving that two versions do the same operations in the same order, whatever those do."""
