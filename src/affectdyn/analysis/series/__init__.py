"""Tests, selection, forecasts and long-run behaviour for one person or one dyad."""
