"""Verdicts, checks and simulation for multilevel models."""
