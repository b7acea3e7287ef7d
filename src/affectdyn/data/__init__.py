"""Files and data frames to a `Study`: persons, occasions, scales and the audit."""
