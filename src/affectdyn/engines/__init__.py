"""Numerical engines. They take arrays and know nothing of files, labels or people."""
