"""Waiting for events on real servers. The deadline only turns a hang into a failure."""

import socket
import time


def eventually(predicate, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := predicate()):
        assert time.monotonic() < deadline, f"never happened: {predicate}"
        time.sleep(0.02)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
