"""Settling goals: finding a row for each, or proving that there is none."""
