"""Uvicorn's HTTP connection, which by itself takes headers of any size and waits for a client for ever."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from server.config.refusing import head_and_body

MAX_HEAD_BYTES = 64_000
MAX_PIPELINED = 100
STALL_SECONDS = 60
UNSENT_BYTES = 2_000_000  # more than any of the app's files, so that a slow phone holds no thread while it loads them


class Connection(HttpToolsProtocol):
    _unparsed = 0  # bytes since the head began, or since the last piece of a body, which more headers may follow

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(UNSENT_BYTES, UNSENT_BYTES)
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def handle_websocket_upgrade(self) -> None:
        self._timer.cancel()  # its pings take over
        self.transport.set_write_buffer_limits()
        super().handle_websocket_upgrade()

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        super().data_received(data)
        if self._unparsed > MAX_HEAD_BYTES:
            self._refuse_head()

    def on_headers_complete(self) -> None:
        if self._unparsed > MAX_HEAD_BYTES and self._head_bytes() > MAX_HEAD_BYTES:
            self._refuse_head()
        elif len(self.pipeline) >= MAX_PIPELINED:
            self.transport.abort()
        if self.transport.is_closing():
            raise ConnectionAbortedError  # which stops the parser
        self._unparsed = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        if not self.transport.is_closing():
            super().send_400_response(msg)

    def _head_bytes(self) -> int:
        return len(self.url) + sum(len(name) + len(value) + len(b": \r\n") for name, value in self.headers)

    def _refuse_head(self) -> None:
        if not self.transport.is_closing():
            headers, body = head_and_body(431, f"The address and headers can be at most {MAX_HEAD_BYTES // 1000} kB.")
            lines = [b"HTTP/1.1 431 Request Header Fields Too Large", b"connection: close", *map(b": ".join, headers)]
            self.transport.write(b"\r\n".join([*lines, b"", body]))
            self.transport.close()

    def _watch(self, before: Any = None) -> None:
        """Drops a client that has neither completed a head nor taken any of its reply since the last look."""
        unsent = self.transport.get_write_buffer_size()
        is_clients_turn = bool(unsent) or self.cycle is None or self.cycle.response_complete
        now = (self.cycle, unsent, is_clients_turn)
        if is_clients_turn and now == before:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(STALL_SECONDS, self._watch, now)
