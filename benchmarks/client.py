"""An HTTP client that does as little as it can, since it shares the cores with what it measures."""

import selectors
import socket
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from itertools import cycle, islice
from typing import NamedTuple
from urllib.parse import urlsplit

import httptools

CONNECTIONS = 10


class Reply(NamedTuple):
    status: int
    body: bytes
    seconds: float


class Connection:
    """Kept alive, with one request under way at a time."""

    def __init__(self, address: str) -> None:
        self._address = urlsplit(address)
        self.socket = socket.create_connection((self._address.hostname, self._address.port or 80))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._parser = httptools.HttpResponseParser(self)
        self._pieces: list[bytes] = []
        self._reply: Reply | None = None
        self._sent = 0.0

    def close(self) -> None:
        self.socket.close()

    def ask(self, path: str, json: bytes = b"") -> Reply:
        self.send(path, json)
        while (reply := self.receive()) is None:
            pass
        return reply

    def send(self, path: str, json: bytes = b"") -> None:
        head = f"{'POST' if json else 'GET'} {self._address.path}{path} HTTP/1.1\r\nHost: {self._address.netloc}\r\n"
        if json:
            head += f"Content-Type: application/json\r\nContent-Length: {len(json)}\r\n"
        self._pieces, self._reply, self._sent = [], None, time.perf_counter()
        self.socket.sendall(head.encode() + b"\r\n" + json)

    def receive(self) -> Reply | None:
        """Waits for more of the reply, and gives it once it is whole."""
        if not (data := self.socket.recv(1 << 16)):
            raise ConnectionResetError
        self._parser.feed_data(data)
        return self._reply

    def on_body(self, piece: bytes) -> None:
        self._pieces.append(piece)

    def on_message_complete(self) -> None:
        self._reply = Reply(self._parser.get_status_code(), b"".join(self._pieces), time.perf_counter() - self._sent)


def ask_all(addresses: Sequence[str], paths: Iterable[str]) -> list[Reply]:
    """Each of several connections takes the next path as soon as it has its reply. Replies are in the paths' order."""
    replies, waiting = dict[int, Reply](), enumerate(paths)
    with selectors.DefaultSelector() as selector, ExitStack() as opened:

        def send_next(connection: Connection) -> None:
            if following := next(waiting, None):
                asked[connection] = following[0]
                connection.send(following[1])
            else:
                selector.unregister(connection.socket)

        asked: dict[Connection, int] = {}
        for address in islice(cycle(addresses), CONNECTIONS):
            connection = opened.enter_context(closing(Connection(address)))
            selector.register(connection.socket, selectors.EVENT_READ, connection)
            send_next(connection)
        while selector.get_map():
            for key, _ in selector.select():
                if reply := key.data.receive():
                    replies[asked[key.data]] = reply
                    send_next(key.data)
    return [replies[number] for number in range(len(replies))]
