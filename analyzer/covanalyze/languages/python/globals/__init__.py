"""The variables of modules and classes: what rows start from, and what proofs may assume.

A row is run, so `variables` and its helpers may guess. A proof rests only on `constants`.
"""
