"""Tests and comparisons of discounting, VAR and VARMAX models."""
