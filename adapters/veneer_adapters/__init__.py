"""The ways in: IRC, Matrix, the terminal and log files. Adapters translate, and know no game."""
