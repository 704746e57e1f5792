"""Diagrams and tables -> `Machine`. Nothing else in `states` depends on this package."""
