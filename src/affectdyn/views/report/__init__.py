"""The HTML report, and the short form of it that notebooks show."""
