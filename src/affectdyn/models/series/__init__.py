"""Models of one person or one dyad."""
