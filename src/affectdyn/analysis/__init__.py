"""Questions asked of a fit: verdicts, tests, checks and comparisons."""
