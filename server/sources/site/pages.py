"""What is remembered of each address of a site."""

import zlib
from collections.abc import Iterator
from itertools import chain
from typing import Literal

import msgspec

from server.catalog.models import Source
from server.catalog.records import Record
from server.common.sql import insert, pages_of, rows_among
from server.outbound.download import UNKNOWN, Version

BATCH_SIZE = 1_000

State = Literal["", "indexed", "copy", "moved", "feed", "gone", "other"]


class Page(msgspec.Struct, omit_defaults=True, gc=False):
    """This is also the stored format: give every new field a default."""

    key: str
    url: str
    found: float
    form: str | None = None  # the values to post
    is_a_sitemap: bool = False
    # How it was come by.
    parent: str = ""
    link_text: str = ""
    depth: int = 0
    repeats_before: int = 0  # the pages in a row on the way here that said nothing new
    # What it was when last fetched.
    state: State = ""
    same_as: str = ""  # the key of what it is a copy of, or has moved to
    canonical: str = ""  # the key that it gives as its own, if that is another
    version: Version = UNKNOWN
    digest: str = ""
    outline: str = ""  # a digest of its words alone
    is_a_repeat: bool = False
    is_a_selection: bool = False  # a repeat that only filters or sorts
    is_fruitful: bool = False  # a repeat that has led to something new
    spent: dict[str, int] = {}  # the new addresses that came of it, under each kind of repeat that it is
    # When.
    checked: float = 0
    interval: float = 0
    has_failed: bool = False


class Contents(msgspec.Struct, omit_defaults=True):
    links: list[tuple[str, str]] = []  # the key and the text of each
    finds: list[Record] = []  # places and events
    feeds: tuple[str, ...] = ()


_decode_page, _decode_contents = msgspec.json.Decoder(Page).decode, msgspec.json.Decoder(Contents).decode


class Pages(dict[str, Page]):
    """By key. Changes are held back until `save`."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source.pk
        self._changed: set[str] = set()
        self._contents: dict[str, bytes] = {}
        self.update((key, _decode_page(facts)) for key, facts in self._column("facts"))

    def put(self, page: Page, contents: Contents | None = None) -> None:
        self[page.key] = page
        self._changed.add(page.key)
        if contents is not None:
            self._contents[page.key] = zlib.compress(msgspec.json.encode(contents))

    def drop(self, key: str) -> None:
        del self[key]
        self._changed.add(key)
        self._contents[key] = b""

    def save(self) -> None:
        """Call it in a transaction."""
        dropped = [key for key in self._changed if key not in self]
        rows_among("DELETE FROM catalog_crawledpage WHERE source = %s AND key IN ({})", dropped, self._source)
        kept = [self[key] for key in self._changed if key in self]
        for is_whole in (False, True):
            values = [
                (self._source, page.key, msgspec.json.encode(page).decode(), self._contents.get(page.key, b""))
                for page in kept
                if (page.key in self._contents) == is_whole
            ]
            update = "facts = excluded.facts" + ", contents = excluded.contents" * is_whole
            insert(
                "catalog_crawledpage (source, key, facts, contents)", values, f"(source, key) DO UPDATE SET {update}"
            )
        self._changed, self._contents = set(), {}

    def all_contents(self) -> Iterator[tuple[Page, Contents]]:
        """As last saved."""
        for key, packed in self._column("contents"):
            if packed and key in self:
                yield self[key], _decode_contents(zlib.decompress(packed))

    def _column(self, name: str) -> Iterator[tuple[str, bytes]]:
        query = f"SELECT key, {name} FROM catalog_crawledpage WHERE source = %s AND key > %s ORDER BY key"
        return chain.from_iterable(pages_of(query, self._source, after="", size=BATCH_SIZE))
