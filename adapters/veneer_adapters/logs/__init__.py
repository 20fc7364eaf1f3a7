"""Chat logs, run as if they were being typed."""
