"""What nodes send each other: a signed request, and a reply that is signed for that request alone."""

import secrets
import time
from dataclasses import dataclass
from typing import Annotated, Generic, NamedTuple, TypeVar

import msgspec

from server.common.errors import Refusal
from server.community.signing import HEAD_BYTES, Forged, Key, verified

PATH = "/community/v1/"
CLOCK_SECONDS = 120  # by which two nodes' clocks may differ
LONGEST_NAME = 60
ORIGIN = r"https?://([a-z0-9][a-z0-9._-]{0,252}|\[[0-9a-f:.]{2,45}\])(:[0-9]{1,5})?"

Id = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{40}\Z")]
IdOrEmpty = Annotated[str, msgspec.Meta(pattern=r"^([0-9a-f]{40})?\Z")]
Address = Annotated[str, msgspec.Meta(pattern=rf"^{ORIGIN}\Z")]

Q = TypeVar("Q")
A = TypeVar("A")


@dataclass(frozen=True)
class Kind(Generic[Q, A]):
    name: str
    request: type[Q]
    reply: type[A]
    request_bytes: int = 4_096  # like the next, with the signature and about 300 bytes of envelope
    reply_bytes: int = 65_536
    per_minute: int = 600  # from one key


class Malformed(Refusal):
    pass


class Untimely(Refusal):
    pass


class Nothing(msgspec.Struct):
    pass


HELLO = Kind("hello", Nothing, Nothing, request_bytes=1_024, reply_bytes=1_024)


class Sender(msgspec.Struct, frozen=True):
    address: Annotated[str, msgspec.Meta(pattern=rf"^({ORIGIN})?\Z")] = ""
    name: Annotated[str, msgspec.Meta(max_length=LONGEST_NAME)] = ""

    def __post_init__(self) -> None:
        if not self.name.isprintable():
            raise ValueError("A name has no control characters.")


class _Request(msgspec.Struct):
    sender: Sender
    to: IdOrEmpty  # empty only in the hello to an address whose key is not yet known
    time: int
    nonce: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{32}\Z")]
    body: msgspec.Raw


class _Reply(msgspec.Struct):
    sender: Sender
    body: msgspec.Raw


class Received(NamedTuple):
    signer: str
    sender: Sender
    body: bytes
    nonce: str = ""


def request(key: Key, sender: Sender, to: str, kind: Kind[Q, A], body: Q) -> bytes:
    envelope = _Request(sender, to, int(time.time()), secrets.token_hex(16), _raw(body))
    return key.sign(f"request {kind.name}".encode(), msgspec.json.encode(envelope))


def signer_of(kind: Kind[Q, A], signed: bytes) -> str:
    return verified(f"request {kind.name}".encode(), signed).signer


def open_request(own_id: str, kind: Kind[Q, A], signed: bytes) -> Received:
    signer, content = verified(f"request {kind.name}".encode(), signed)
    envelope = decoded(content, _Request)
    if envelope.to != own_id and (envelope.to or kind.name != HELLO.name):
        raise Forged("The message is for another node.")
    now = time.time()
    if not now - CLOCK_SECONDS <= envelope.time <= now + CLOCK_SECONDS:
        raise Untimely("The message is old, or a clock is wrong.")
    return Received(signer, envelope.sender, bytes(envelope.body), envelope.nonce)


def reply(key: Key, sender: Sender, to_request: bytes, body: object) -> bytes:
    return key.sign(b"reply " + to_request[:HEAD_BYTES], msgspec.json.encode(_Reply(sender, _raw(body))))


def open_reply(to_request: bytes, signed: bytes) -> Received:
    signer, content = verified(b"reply " + to_request[:HEAD_BYTES], signed)
    envelope = decoded(content, _Reply)
    return Received(signer, envelope.sender, bytes(envelope.body))


def decoded(content: bytes, shape: type[A]) -> A:
    try:
        return msgspec.json.decode(content, type=shape)
    except (ValueError, RecursionError):
        raise Malformed("The message is malformed.") from None  # msgspec's own words could quote it


def _raw(body: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(body))
