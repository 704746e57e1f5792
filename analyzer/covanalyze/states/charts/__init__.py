"""Statecharts as written, with nesting, regions and history, and flattening them."""
