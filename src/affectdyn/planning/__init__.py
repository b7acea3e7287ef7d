"""Planning a study by simulation: designs, populations, and the power of an analysis."""
