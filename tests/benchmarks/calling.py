"""HTTP callers that cost so little that the server is what is measured."""

import asyncio
import re
import socket
import time
from itertools import cycle

import orjson
import uvloop

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def request(path, body=None):
    if body is None:
        return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    body = body if isinstance(body, bytes) else orjson.dumps(body)
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body


def _whole(received):
    """The status and body, once they have arrived."""
    head, blank, body = received.partition(b"\r\n\r\n")
    return (int(head[9:12]), body) if blank and len(body) >= int(_LENGTH.search(head)[1]) else None


class Caller:
    """One request at a time, on one connection."""

    def __init__(self, address):
        host, port = address.split(":")
        self._socket = socket.create_connection((host, int(port)))

    def ask(self, raw):
        self._socket.sendall(raw)
        received = b""
        while not (reply := _whole(received)):
            received += (more := self._socket.recv(1 << 20))
            assert more, "the server hung up"
        return reply

    def seconds(self, raw, status=(200, 202)):
        began = time.perf_counter()
        given, body = self.ask(raw)
        assert given in status, body
        return time.perf_counter() - began

    def timings(self, requests, pause=0.002):
        return [time.sleep(pause) or self.seconds(raw) for raw in requests]


def requests_a_second(address, requests, seconds, connections=64):
    statuses, requests = [], cycle(requests)

    class Again(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport, self.received = transport, b""
            transport.write(next(requests))

        def data_received(self, data):
            self.received += data
            if reply := _whole(self.received):
                statuses.append(reply[0])
                self.connection_made(self.transport)

    async def load():
        host, port = address.split(":")
        opened = [await asyncio.get_running_loop().create_connection(Again, host, port) for _ in range(connections)]
        await asyncio.sleep(1)
        before, began = len(statuses), time.monotonic()
        await asyncio.sleep(seconds)
        rate = (len(statuses) - before) / (time.monotonic() - began)
        for transport, _ in opened:
            transport.abort()
        return round(rate)

    rate = uvloop.run(load())
    assert set(statuses) == {200}, set(statuses)
    return rate
