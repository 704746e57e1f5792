"""Whole code bases: which files and functions to analyse, and the workers that do it."""
