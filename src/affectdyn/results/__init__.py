"""Labelled, immutable fits: tables, draws, saving and loading."""
