"""Pairwise and t-wise design."""
