"""Small servers that play one part of a cluster's node."""

import contextlib
import socket
import threading


class ScriptedServer:
    """Gives each connection to `script`, on a thread of its own. The connection stays open unless that ends it."""

    def __init__(self, script):
        self.connections = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._thread = threading.Thread(target=self._accept, args=[script])
        self._thread.start()

    def _accept(self, script):
        def play(connection):
            # A client leaves the servers that lose its race.
            with contextlib.suppress(OSError):
                script(connection)

        with contextlib.suppress(OSError):
            while True:
                self.connections.append(self._listener.accept()[0])
                threading.Thread(target=play, args=[self.connections[-1]], daemon=True).start()

    def close(self):
        for each in [self._listener, *self.connections]:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        for each in [self._listener, *self.connections]:
            each.close()


def silent(connection):
    """As a paused process, whose kernel still accepts connections."""


def answering(data):
    """Answers HELLO, and then says nothing more."""

    def script(connection):
        connection.recv(1000)
        connection.sendall(data)

    return script


def http(answer_to):
    """`answer_to` takes a request's method and target. It returns a status and a body, "closes" or "silent"."""

    def script(connection):
        answer = answer_to(connection.recv(10_000).decode().partition(" HTTP/")[0])
        if isinstance(answer, tuple):
            connection.sendall(b"HTTP/1.1 %d X\r\nConnection: close\r\n\r\n%b" % answer)
        if answer != "silent":
            connection.shutdown(socket.SHUT_WR)

    return script
