"""Fits of one person or one dyad, and of each person in a study."""
