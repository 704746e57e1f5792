"""Flat state machines, with their guards and variables."""
