"""A loopback proxy that counts a client's round trips to a server, and can make each of them longer."""

import socket
import threading
import time
from contextlib import suppress


class CountingProxy:
    """A round trip is counted whenever the server speaks after the client has. Its answer is then held for `delay`."""

    def __init__(self, port, delay=0.0):
        self.delay, self.round_trips = delay, 0
        self._server_port, self._sockets = port, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def instead_of(self, url):
        return url.replace(f":{self._server_port}/", f":{self.port}/")

    def close(self):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                server, asked = socket.create_connection(("127.0.0.1", self._server_port)), threading.Event()
                self._sockets += client, server
                for ends in ((client, server, asked.set), (server, client, lambda asked=asked: self._count(asked))):
                    threading.Thread(target=_forward, args=ends, daemon=True).start()

    def _count(self, asked):
        if asked.is_set():
            asked.clear()
            self.round_trips += 1
            time.sleep(self.delay)


def _forward(source, target, before_each):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            before_each()
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
