"""This node's key, name and address. They are in the database, so that backups and clusters have them."""

import secrets
from functools import lru_cache
from typing import Any, NamedTuple

from server.common.locks import writing
from server.community.messages import Sender
from server.community.models import Identity
from server.community.signing import KEY_BYTES, Key

_key_with = lru_cache(maxsize=1)(Key)


class Node(NamedTuple):
    key: Key
    name: str
    address: str
    zones: list[str]
    is_public: bool
    only_allowed: bool

    @property
    def id(self) -> str:
        return self.key.id

    @property
    def sender(self) -> Sender:
        return Sender(self.address, self.name)


def own() -> Node:
    try:
        row = Identity.objects.get(pk=1)
    except Identity.DoesNotExist:
        with writing():
            row, _ = Identity.objects.get_or_create(pk=1, defaults={"secret": secrets.token_bytes(KEY_BYTES)})
    return Node(_key_with(bytes(row.secret)), row.name, row.address, row.zones, row.is_public, row.only_allowed)


def change(**fields: Any) -> None:
    own()
    with writing():
        Identity.objects.update(**fields)
