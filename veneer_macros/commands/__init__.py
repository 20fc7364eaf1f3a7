"""The commands that every game shares, one module a topic."""
