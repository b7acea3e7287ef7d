"""Immutable descriptions of models: equations, parameter names and simulation."""
