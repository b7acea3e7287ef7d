"""Searches, filters and simulation for one series or one dyad."""
