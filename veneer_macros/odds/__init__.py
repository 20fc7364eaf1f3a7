"""Exact odds, worked out by icepool in a process of its own."""
