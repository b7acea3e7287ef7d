"""Limits on input, far above real studies, so that a mistake is refused before it fills the memory."""

MAX_FILE_BYTES = 2 * 10**9
MAX_OCCASIONS = 50_000_000

# Skipped occasions take memory too. A grid may hold this many for free, and then so many for each row.
FREE_OCCASIONS = 1_000_000
OCCASIONS_PER_ROW = 50


def occasion_limit(rows: int) -> int:
    return min(MAX_OCCASIONS, FREE_OCCASIONS + OCCASIONS_PER_ROW * rows)
