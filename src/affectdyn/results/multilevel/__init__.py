"""The fit of a multilevel model."""
