"""Fits as people and other programs read them. No statistics are computed here."""
