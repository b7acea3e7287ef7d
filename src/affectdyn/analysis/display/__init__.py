"""The numbers that figures need beyond a fit's own tables."""
