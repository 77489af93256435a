"""Websockets. A socket holds no state worth keeping: whenever it is woken, it reads what is new."""

import asyncio
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import msgspec
from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http import Http404, QueryDict
from django.http.cookie import parse_cookie
from rest_framework.exceptions import APIException, ValidationError

from server.accounts.models import TokenKind
from server.accounts.tokens import Caller, still_valid, token_topic
from server.alerts import inbox
from server.api import problems
from server.api.access import as_user, identify
from server.api.inputs import PageParameters, checked
from server.api.json import BYTES_PER_VALUE, too_many_values, values_in
from server.api.positions import drafts_in, reporting_device
from server.common.errors import Refusal
from server.tracking import recording, sharing

Result = TypeVar("Result")

MAX_SOCKETS_PER_USER = 10_000  # in each process
ALERTS_AT_ONCE = 200
READS_AT_ONCE = 250
REVOKED = 4401

_threads = ThreadPoolExecutor(4)
_open = Counter[int]()


async def _in_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_threads, work, *arguments)


class _Readings:
    """One event wakes thousands of sockets. Their reads cross to a thread together, rather than one by one."""

    def __init__(self) -> None:
        self._waiting: list[tuple[int, Callable[[], list[str]], asyncio.Future[list[str] | None]]] = []
        self._serving: asyncio.Task[None] | None = None

    async def read(self, token: int, read: Callable[[], list[str]]) -> list[str] | None:
        """None if the token is no longer valid."""
        future: asyncio.Future[list[str] | None] = asyncio.get_running_loop().create_future()
        self._waiting.append((token, read, future))
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return await future

    async def _serve(self) -> None:
        while batch := self._waiting[:READS_AT_ONCE]:
            del self._waiting[:READS_AT_ONCE]
            try:
                results: list[Any] = await _in_thread(self._read_all, [(token, read) for token, read, _ in batch])
            except Exception as error:  # each socket then closes, and its client comes back for what it missed
                results = [error] * len(batch)
            for (_, _, future), result in zip(batch, results, strict=True):
                if not future.done():
                    (future.set_exception if isinstance(result, Exception) else future.set_result)(result)

    @staticmethod
    def _read_all(batch: list[tuple[int, Callable[[], list[str]]]]) -> list[list[str] | None]:
        valid = still_valid(token for token, _ in batch)
        return [read() if token in valid else None for token, read in batch]


_readings = _Readings()


class Socket(AsyncWebsocketConsumer):  # type: ignore[misc]
    caller: Caller

    def admit(self, caller: Caller | None, parameters: QueryDict) -> list[str]:
        """Sets `caller` and returns the topics to be woken for, or raises as a view would. Runs in a thread."""
        raise NotImplementedError

    def unsent(self) -> list[str]:
        """Some of the messages that are due. Runs in a thread."""
        raise NotImplementedError

    def has_more(self, sent: list[str]) -> bool:
        return False

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels would first cross to a thread to close database connections, which here are meant to last.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in self.scope["headers"]}
        parameters = QueryDict(self.scope["query_string"])
        caller_of = partial(identify, headers, parse_cookie(headers.get("cookie", "")), acts=True)
        try:
            topics = await _in_thread(lambda: self.admit(caller_of(), parameters))
        except (APIException, Http404, Refusal):
            await self.close()
            return
        if _open[self.caller.user] >= MAX_SOCKETS_PER_USER:
            await self._refuse(429, f"An account can have {MAX_SOCKETS_PER_USER:,} sockets open. Close one first.")
            return
        _open[self.caller.user] += 1
        self.groups = [*topics, token_topic(self.caller.token)]
        for group in self.groups:
            await self.channel_layer.group_add(group, self.channel_name)
        await self.accept()
        await self.wake({})

    async def _refuse(self, status: int, detail: str) -> None:
        headers, body = [(b"content-type", problems.MEDIA_TYPE.encode())], problems.problem(status, detail).content
        await self.base_send({"type": "websocket.http.response.start", "status": status, "headers": headers})
        await self.base_send({"type": "websocket.http.response.body", "body": body})

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        except OSError:  # the client left in the middle of a send
            pass
        finally:
            if self.groups:
                _open[self.caller.user] -= 1
            for group in self.groups:
                await self.channel_layer.group_discard(group, self.channel_name)

    async def wake(self, message: dict[str, Any]) -> None:
        while self.groups and (messages := await _readings.read(self.caller.token, self.unsent)) is not None:
            for text in messages:
                await self.send(text)
            if not self.has_more(messages):
                return
        await self.close(REVOKED)


class AlertsSocket(Socket):
    """One alert a message: those after `after` first, if it is given, and then each new one."""

    def admit(self, caller: Caller | None, parameters: QueryDict) -> list[str]:
        self.caller = as_user(caller)
        after = checked(PageParameters, parameters)["after"]
        last = inbox.last_number(self.caller.user)
        self._sent = min(after, last) if parameters.get("after") else last
        return [inbox.inbox_topic(self.caller.user)]

    def unsent(self) -> list[str]:
        found = inbox.alerts_after(self.caller.user, self._sent, ALERTS_AT_ONCE)
        self._sent = found[-1][0] if found else self._sent
        return [text for _, text in found]

    def has_more(self, sent: list[str]) -> bool:
        return len(sent) == ALERTS_AT_ONCE


class PositionsSocket(Socket):
    """Takes positions, and answers each message with its counts. A user is also sent where their devices are."""

    def admit(self, caller: Caller | None, parameters: QueryDict) -> list[str]:
        self._named = parameters.get("device")
        self._shown: dict[int, Any] = {}
        self.caller = caller if caller and caller.kind == TokenKind.DEVICE else as_user(caller)
        return [] if self.caller.only_reports else [sharing.live_topic(self.caller.user)]

    def unsent(self) -> list[str]:
        now = {} if self.caller.only_reports else sharing.latest_positions(self.caller.user)
        changed = {device for device in self._shown.keys() | now if self._shown.get(device) != now.get(device)}
        self._shown = now
        positions = {device: window.tell(fix) for device, (fix, window) in now.items() if device in changed}
        return [msgspec.json.encode({"device": each, "position": positions.get(each)}).decode() for each in changed]

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        reply = await _in_thread(self._record, text_data.encode() if text_data else bytes_data or b"")
        await (self.close(REVOKED) if reply is None else self.send(msgspec.json.encode(reply).decode()))

    def _record(self, message: bytes) -> dict[str, Any] | None:
        if not still_valid([self.caller.token]):
            return None
        if values_in(message) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE // BYTES_PER_VALUE:
            return {"error": too_many_values(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)}
        try:
            drafts = drafts_in(msgspec.json.decode(message))
            return recording.record(reporting_device(self.caller, self._named), drafts).as_json()
        except (ValueError, RecursionError):
            return {"error": "This is not JSON."}
        except ValidationError as error:
            return {"error": problems.describe(error.detail)}
        except Http404:
            return {"error": "You have no such device."}
        except Refusal as refusal:
            return {"error": str(refusal)}
