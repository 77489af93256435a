"""Finds and fetches the feeds of a GBFS system."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec

from server.common import lenient_json
from server.common.errors import Refusal
from server.outbound.download import Declined, fetch
from server.sources import addresses
from server.sources.job import Job
from server.sources.live.gbfs_format import Document, Feed

Item = TypeVar("Item")

STATIONS, STATUS, SYSTEM, TYPES = "station_information", "station_status", "system_information", "vehicle_types"


class Feeds:
    def __init__(self, job: Job) -> None:
        self._job, self._address = job, job.source.address
        if not addresses.is_web(self._address):
            raise Refusal("A GBFS source needs the web address of its gbfs.json.")
        data = _parsed(fetch(self._address, trusted=self._address), "Its address").data
        self._are_guessed = "stations" in data
        self.urls = _siblings(self._address) if self._are_guessed else _listed(data, self._address)

    def read(self, name: str, *, needed: bool = True) -> Document | None:
        """None if the system has no such feed. One that it lists must answer, or its places would seem to be gone."""
        if name not in self.urls:
            return None
        self._job.progress.start(f"Fetching {name}")
        try:
            return _parsed(fetch(self.urls[name], trusted=self._address), f"Its {name}")
        except Declined as refusal:
            if not needed and (self._are_guessed or refusal.status == 404):
                return None
            raise Refusal(f"Its {name} could not be fetched. {refusal}") from refusal

    def items(self, document: Document | None, kind: type[Item], *keys: str) -> Iterator[Item]:
        """One that is malformed is skipped and counted."""
        if document is None:
            return
        listed = next((document.data[key] for key in keys if key in document.data), None)
        if not isinstance(listed, list):
            raise Refusal(f'One of its feeds lacks the list "{keys[0]}".')
        for number, item in enumerate(listed, 1):
            try:
                yield msgspec.convert(item, kind, strict=False)
            except msgspec.ValidationError as error:
                self._job.report.skip("malformed", f"number {number} of {keys[0]}", str(error))


def _parsed(content: bytes, what: str) -> Document:
    try:
        return msgspec.convert(lenient_json.loads(content), Document, strict=False)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Refusal(f"{what} is not GBFS ({error}).") from error


def _listed(data: dict[str, Any], address: str) -> dict[str, str]:
    """Before version 3 there is a list for each language, and the first is as a rule the local one."""
    for each in (data, *data.values()):
        with suppress(KeyError, TypeError, ValueError, msgspec.ValidationError):
            feeds = msgspec.convert(each["feeds"], list[Feed])
            return {feed.name.removesuffix(".json"): urljoin(address, feed.url) for feed in feeds}
    raise Refusal("It lists no GBFS feeds. Give the address of one system's gbfs.json.")


def _siblings(address: str) -> dict[str, str]:
    """For a system without a gbfs.json."""
    url = urlsplit(address)
    folder, _, file = url.path.rpartition("/")
    if (given := next((name for name in (STATIONS, STATUS) if name in file), None)) is None:
        raise Refusal("It is one feed of a GBFS system. Give the address of its gbfs.json.")
    names = (STATIONS, STATUS, SYSTEM, TYPES)
    return {name: url._replace(path=f"{folder}/{file.replace(given, name)}").geturl() for name in names}
