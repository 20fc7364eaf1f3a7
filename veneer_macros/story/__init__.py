"""A game told as a story: Markdown, JSON, or one HTML page."""
