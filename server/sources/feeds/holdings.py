"""What a feed's source holds after a reading: what is listed, and for a while what has left."""

from collections.abc import Callable, Mapping
from datetime import datetime

import msgspec

from server.catalog.records import Record
from server.sources.feeds.items import MOST_ITEMS, Document, Item, digest
from server.sources.feeds.records import ended
from server.sources.feeds.succession import Listing


class Ledger(msgspec.Struct):
    """By the ids of records. Losing it costs only work: items are read again, and kept a little longer."""

    digests: dict[str, str] = {}  # of the items that the records were made from
    left: dict[str, float] = {}  # when each was first missed


class Holdings:
    def __init__(self, stored: Mapping[str, Record], earlier: Ledger, now: datetime) -> None:
        self._stored, self._earlier, self._now = stored, earlier, now
        self.records: dict[str, Record] = {}
        self.ledger = Ledger()

    def take(self, own_id: str, item: Item, make: Callable[[str, Item, Record | None], Record], context: str) -> None:
        """An item that is as it was, in the same `context`, keeps its record and is not geoparsed again."""
        version, stored = digest(item, context), self._stored.get(own_id)
        is_as_it_was = self._earlier.digests.get(own_id) == version
        self.records[own_id] = stored if stored and is_as_it_was else make(own_id, item, stored)
        self.ledger.digests[own_id] = version

    def keep_the_rest(self, listing: Listing, document: Document, seconds_kept: int) -> None:
        now, left = self._now, self.ledger.left
        for own_id, record in self._stored.items():
            if own_id in self.records or own_id in listing.replaced:
                continue
            is_listed = own_id in listing.untouched or own_id in listing.items
            if is_listed or (not document.is_whole and own_id not in self._earlier.left):
                self.records[own_id] = record
                continue
            since = self._earlier.left.get(own_id, now.timestamp())
            is_off_the_calendar = document.type == "events" and record.starts is not None and record.starts > now
            if now.timestamp() - since < seconds_kept and not is_off_the_calendar and len(left) < MOST_ITEMS:
                left[own_id] = since
                self.records[own_id] = ended(record, now) if document.is_live and record.kind == "event" else record
        for endings, cancelled in ((listing.superseded, False), (listing.cancelled, True)):
            for own_id in endings.keys() & self.records.keys():
                self.records[own_id] = ended(
                    self.records[own_id], min(endings[own_id] or now, now), cancelled=cancelled
                )
