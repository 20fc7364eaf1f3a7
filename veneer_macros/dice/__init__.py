"""Dice in separate steps: an expression tree is surveyed, rolled into another tree, and only then worded."""
