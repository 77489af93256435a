"""Checks what phones depend on: the public address, its certificate and the push contact."""

import http.client
import json
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from server.api import addresses, trust
from server.config.lan import is_loopback

TIMEOUT_SECONDS = 10
RENEW_WITHIN_DAYS = 7
_UNREACHABLE_ENDINGS = ("localhost", ".local", ".lan", ".invalid", ".test", ".example", ".internal", ".home.arpa")
_PLACEHOLDERS = ("example.org", "example.com", "example.net")
_UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "problem"]
    subject: str
    text: str


class _Reply(NamedTuple):
    status: int
    body: bytes
    days_left: float | None  # of the certificate


def check_all() -> Iterator[Finding]:
    if address := addresses.address_for_others():
        yield from _check_address(address)
    else:
        advice = "Set HEREABOUTS_URL to your HTTPS address, or start with `hereabouts serve --lan`."
        yield Finding("problem", "Address", f"Phones give a position only over HTTPS, and none is set. {advice}")
    yield _check_push_contact(settings.PUSH_CONTACT)


def _check_address(address: str) -> Iterator[Finding]:
    try:
        reply = _get(address, "/api/v1/session")
        socket_status = _get(address, "/ws/alerts", _UPGRADE).status
    except ssl.SSLCertVerificationError as error:
        yield Finding("problem", "Certificate", f"Browsers will refuse that of {address}: {error.verify_message}")
        return
    except socket.gaierror:
        yield Finding("problem", "Address", f"The name in {address} is not in DNS. Point it at this server.")
        return
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "strerror", None) or error
        yield Finding("problem", "Address", f"{address} does not answer ({reason}). Are the server and its proxy up?")
        return
    who = _check_who_answers(address, reply)
    yield who
    if who.verdict == "ok" and socket_status != 403:  # which is how the server refuses a socket without credentials
        yield Finding("problem", "Websockets", "The proxy does not pass them, so alerts will not arrive live.")
    elif who.verdict == "ok":
        yield Finding("ok", "Websockets", "They get through.")
    yield _check_certificate(address, reply.days_left)


def _check_who_answers(address: str, reply: _Reply) -> Finding:
    try:
        own = json.loads(reply.body)["address"]
    except (ValueError, KeyError, TypeError):
        advice = "Point the proxy at the server, and start that with the same HEREABOUTS_URL."
        return Finding("problem", "Address", f"{address} answers with {reply.status}, but not as Hereabouts. {advice}")
    if own != address:
        return Finding("problem", "Address", f"The server at {address} was started with another HEREABOUTS_URL.")
    return Finding("ok", "Address", f"{address} reaches the server.")


def _check_certificate(address: str, days_left: float | None) -> Finding:
    if days_left is None:
        reach = "only this machine can use it" if is_loopback(urlsplit(address).hostname or "") else "it is unencrypted"
        return Finding("problem", "Certificate", f"The address is not HTTPS: {reach}, and phones give no position.")
    if days_left < RENEW_WITHIN_DAYS:
        return Finding("warning", "Certificate", f"It ends in {days_left:.1f} days. See that it is renewed.")
    by_whom = "" if settings.PUBLIC_URL else " by phones that have installed the local authority"
    return Finding("ok", "Certificate", f"Trusted{by_whom}, for {days_left:.0f} more days.")


def _check_push_contact(contact: str) -> Finding:
    domain = contact.rpartition("@")[2].removeprefix("https://").lower()
    advice = "Set HEREABOUTS_PUSH_CONTACT to your email address."
    if domain.endswith(_UNREACHABLE_ENDINGS):
        return Finding("problem", "Push contact", f"{contact} is a local name, which Apple's service refuses. {advice}")
    if domain in _PLACEHOLDERS:
        return Finding("warning", "Push contact", f"It is a placeholder, so push services cannot reach you. {advice}")
    return Finding("ok", "Push contact", contact)


def _get(address: str, path: str, headers: dict[str, str] | None = None) -> _Reply:
    """Straight to the operator's own address: what is checked is the connection itself."""
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.netloc, timeout=TIMEOUT_SECONDS)
    if url.scheme == "https":
        context = ssl.create_default_context(cadata=None if settings.PUBLIC_URL else trust.authority())
        connection = http.client.HTTPSConnection(url.netloc, timeout=TIMEOUT_SECONDS, context=context)
    with closing(connection):
        connection.connect()
        certificate = connection.sock.getpeercert() if isinstance(connection.sock, ssl.SSLSocket) else None
        ends = ssl.cert_time_to_seconds(str(certificate["notAfter"])) if certificate else None
        connection.request("GET", url.path + path, headers=headers or {})
        response = connection.getresponse()
        return _Reply(response.status, response.read(10_000), ends and (ends - time.time()) / 86_400)
