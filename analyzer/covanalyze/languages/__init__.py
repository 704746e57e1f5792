"""Front ends: one folder per source language."""
