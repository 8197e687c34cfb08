"""A proxy on loopback, between the workers and the run's own Redis, that can swallow a commit's reply."""

import socket
import threading
from contextlib import suppress

_HOST = "127.0.0.1"
_COMMIT = b"$4\r\nEXEC\r\n"


class Proxy:
    def __init__(self, redis_port):
        self._redis_port, self._listener = redis_port, socket.create_server((_HOST, 0))
        self.port = self._listener.getsockname()[1]
        self.cuts_due = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        _hang_up(self._listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                try:
                    server = socket.create_connection((_HOST, self._redis_port))
                except OSError:
                    client.close()
                    continue
                doomed = threading.Event()
                for source, sink, passes in ((client, server, self._asks), (server, client, _answers)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=_carry, args=(source, sink, passes, doomed), daemon=True).start()

    def _asks(self, data, doomed):
        if self.cuts_due > 0 and data.endswith(_COMMIT):
            self.cuts_due -= 1
            doomed.set()
        return True


def _answers(data, doomed):
    """Each write is answered QUEUED. The array that follows those is sent once the commit is made."""
    return not (doomed.is_set() and (data.startswith(b"*") or b"QUEUED\r\n*" in data))


def _carry(source, sink, passes, doomed):
    with suppress(OSError):
        while (data := source.recv(1 << 18)) and passes(data, doomed):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
    _hang_up(source)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
