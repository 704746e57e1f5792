"""Static fields and class initialization: what rows start from, and what proofs may assume."""
