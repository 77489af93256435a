"""Posts to addresses that users gave, and what every other request shares with that: the guard and its errors."""

import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import aiohttp

from server.common.errors import Refusal
from server.outbound.policy import NotPublic, checked_url, is_listed, is_public

USER_AGENT = "Hereabouts"
TIMEOUT_SECONDS = 10  # for the whole exchange
MAX_REPLY_BYTES = 16_384


class Request(NamedTuple):
    url: str
    body: bytes
    headers: Mapping[str, str]


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]


class Unreachable(Refusal):
    pass


class Client:
    """Follows no redirect and uses no proxy. Make it inside the event loop that will use it."""

    def __init__(self) -> None:
        self._to_anyone = _session(guarded_connector())
        self._to_listed = _session(aiohttp.TCPConnector(limit=0))

    async def post(self, request: Request) -> Reply:
        session = self._to_listed if is_listed(checked_url(request.url)) else self._to_anyone
        try:
            async with session.post(
                request.url, data=request.body, headers=request.headers, allow_redirects=False
            ) as response:
                await response.content.read(MAX_REPLY_BYTES)
                return Reply(response.status, response.headers)
        except TimeoutError as error:
            raise Unreachable(f"It did not answer within {TIMEOUT_SECONDS} seconds.") from error
        except aiohttp.ClientSSLError as error:
            raise Unreachable("Its certificate is not trusted.") from error
        except (aiohttp.ClientError, ValueError) as error:
            raise Unreachable("It could not be reached.") from error

    async def close(self) -> None:
        await self._to_anyone.close()
        await self._to_listed.close()


@contextmanager
def failures_told() -> Iterator[None]:
    """Of a download, in the operator's words."""
    try:
        yield
    except TimeoutError as error:
        raise Unreachable("The server stalled, or is too slow.") from error
    except aiohttp.ClientSSLError as error:
        raise Unreachable("The server's certificate is not trusted.") from error
    except aiohttp.ClientPayloadError as error:
        raise Unreachable("The download was cut short.") from error
    except (aiohttp.ClientError, ValueError) as error:
        raise Unreachable("The server could not be reached.") from error


def guarded_connector() -> aiohttp.TCPConnector:
    return aiohttp.TCPConnector(limit=0, socket_factory=_socket_for_public_address)


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        headers={"User-Agent": USER_AGENT},
    )


def _socket_for_public_address(address_info: Any) -> socket.socket:
    """Checks the address about to be connected to, so a name cannot resolve one way for a check and another after."""
    family, kind, protocol, _, address = address_info
    if not is_public(address[0]):
        raise NotPublic
    return socket.socket(family, kind, protocol)
