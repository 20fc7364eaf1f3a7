"""The IRC adapter. Import its modules directly: reading a config must not load the `irc` package."""
