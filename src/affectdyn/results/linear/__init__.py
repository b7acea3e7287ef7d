"""Fits of discounting, VAR and VARMAX models."""
