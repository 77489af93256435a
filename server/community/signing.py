"""Signed bytes are an Ed25519 public key, a signature and then the content."""

import hashlib
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from server.common.errors import Refusal

KEY_BYTES, HEAD_BYTES = 32, 96


class Forged(Refusal):
    pass


class Verified(NamedTuple):
    signer: str  # a node's id
    content: bytes


class Key:
    def __init__(self, secret: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(secret)
        self._public = self._private.public_key().public_bytes_raw()
        self.id = id_of(self._public)

    def sign(self, purpose: bytes, content: bytes) -> bytes:
        return self._public + self._private.sign(_bound(purpose, content)) + content


def verified(purpose: bytes, signed: bytes) -> Verified:
    public, signature, content = signed[:KEY_BYTES], signed[KEY_BYTES:HEAD_BYTES], signed[HEAD_BYTES:]
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, _bound(purpose, content))
    except (InvalidSignature, ValueError):
        raise Forged("The signature is wrong.") from None
    return Verified(id_of(public), content)


def id_of(data: bytes) -> str:
    """Kademlia's 160 bits."""
    return hashlib.sha256(data).hexdigest()[:40]


def _bound(purpose: bytes, content: bytes) -> bytes:
    """What was signed for one purpose is worthless for any other."""
    return b"hereabouts 1 " + hashlib.sha256(purpose).digest() + content
