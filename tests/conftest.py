pytest_plugins = ["tests.servers.bot", "tests.servers.irc", "tests.servers.matrix"]
