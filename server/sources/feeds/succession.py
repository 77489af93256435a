"""Which record each listed item is. A warning keeps its record through updates, each with an identifier of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from typing import NamedTuple

from server.catalog.records import Record
from server.sources.feeds.items import Document, Item, Message, digest

LONGEST_ID = 500
MOST_REFERENCES = 50
LONGEST_GAP = timedelta(hours=1)  # between a warning's end and the start of its reissue
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass
class Listing:
    """By the ids of records."""

    items: dict[str, Item] = field(default_factory=dict)
    untouched: set[str] = field(default_factory=set)  # still listed, and to stay as they are
    superseded: dict[str, datetime | None] = field(default_factory=dict)
    cancelled: dict[str, datetime | None] = field(default_factory=dict)
    replaced: set[str] = field(default_factory=set)  # entries of an index whose full warnings have now come


def listing_of(document: Document, stored: Mapping[str, Record]) -> Listing:
    listing = Listing(_by_own_id(document.items, stored), document.still_listed & stored.keys())
    _Warnings(document, stored, listing).settle()
    return listing


def _by_own_id(items: list[Item], stored: Mapping[str, Record]) -> dict[str, Item]:
    """Some feeds give several items one id, and some give an item a new id each time."""
    variants = Counter(id for id, *_ in {(item.id, *_substance(item)) for item in items})
    by_id: dict[str, Item] = {}
    for item in items:
        own_id = item.id if variants[item.id] == 1 else f"{item.id}#{digest(*_substance(item))}"
        by_id.setdefault(_fit_to_store(own_id), item)
    absent = {
        (record.url, record.name, record.starts or record.text): own_id
        for own_id, record in stored.items()
        if own_id not in by_id and not record.cancelled
    }
    return {
        own_id if own_id in stored else absent.pop((item.url, item.title, item.starts or item.text), own_id): item
        for own_id, item in by_id.items()
    }


def _substance(item: Item) -> tuple[object, ...]:
    return item.title or item.text, item.url, item.starts


def _fit_to_store(id: str) -> str:
    return id if len(id) <= LONGEST_ID and id.isprintable() else digest(id)


class _Zone(NamedTuple):
    """A block of a warning, as stored or as just read."""

    tags: Mapping[str, str]
    sent: datetime
    ends: datetime | None
    likeness: tuple[object, ...]
    cancelled: bool

    @classmethod
    def of(cls, block: Record | Item) -> "_Zone":
        return cls(block.tags, block.published or _LONG_AGO, block.ends, (block.severity, block.ends), block.cancelled)

    @property
    def identifier(self) -> str:
        return self.tags["identifier"]

    @property
    def references(self) -> list[str]:
        return self.tags.get("references", "").split()

    @property
    def areas(self) -> frozenset[str]:
        return frozenset(filter(None, self.tags.get("area", "").split("; ")))

    @property
    def subject(self) -> tuple[object, ...]:
        return self.tags.get("sender", ""), self.tags.get("event", ""), self.areas

    def was_cancelled_since(self, moment: datetime) -> bool:
        return self.cancelled and max(self.sent, self.ends or self.sent) >= moment

    def fit(self, other: "_Zone") -> tuple[bool, float, bool, bool]:
        overlap = len(self.areas & other.areas) / (len(self.areas | other.areas) or 1)
        goes_on = overlap > 0 and self.cancelled == other.cancelled
        return goes_on, overlap, self.tags.get("event") == other.tags.get("event"), self.likeness == other.likeness


class _Warnings:
    def __init__(self, document: Document, stored: Mapping[str, Record], listing: Listing) -> None:
        self._listing, self._stored = listing, stored
        self._messages = {
            message.id: message
            for message in sorted(map(_with_plain_ids, document.messages), key=lambda each: each.sent or _LONG_AGO)
        }
        self._zones: dict[str, _Zone] = {}
        self._by_message: dict[str, set[str]] = defaultdict(set)
        self._by_subject: dict[tuple[object, ...], set[str]] = defaultdict(set)
        for own_id, record in stored.items():
            if "series" in record.tags and "identifier" in record.tags:
                self._note(own_id, _Zone.of(record))
        self._listed = self._messages.keys() | set(map(_plain, document.still_listed))
        updates = [message for message in self._messages.values() if message.blocks and not message.cancels]
        outdated = {id for each in updates for id in each.references}
        outdated |= {id for zone in self._zones.values() for id in zone.references}
        self._current = self._listed - outdated
        self._updates = [message for message in updates if message.id in self._current]

    def settle(self) -> None:
        listing = self._listing
        # Where a warning is lifted for some areas only, its record stays with the rest.
        for message in sorted(self._updates, key=lambda each: all(block.cancelled for block in each.blocks)):
            self._update(message)
        for message in self._messages.values():
            if message.cancels:
                self._cancel(message)
            listing.replaced |= {id for id in message.references if id in self._stored and id not in self._zones}
        listing.untouched |= self._known_by(self._listed) - listing.items.keys()

    def _update(self, message: Message) -> None:
        ancestors, sent = self._ancestors(message), message.sent or _LONG_AGO
        related = self._known_by([message.id, *ancestors])
        own = {id for id in related if self._zones[id].identifier == message.id}
        if own and all(self._zones[id].was_cancelled_since(sent) for id in own):
            return
        free = own or {id for id in related or self._reissued_by(message) if self._may_be_replaced(id, sent)}
        family = [self._zones[id] for id in sorted(free or related)]
        history = [id for zone in family for id in (*zone.references, zone.identifier)]
        references = [id for id in dict.fromkeys([*history, *ancestors]) if id != message.id]
        if not free:  # it branches off, and does not outdate the other branch
            references = ancestors
        tags = {
            "identifier": message.id,
            "references": " ".join(references[:1] + references[1:][-MOST_REFERENCES:]),
            "series": family[0].tags["series"] if family else [*ancestors, message.id][0],
        }
        blocks = dict(enumerate(block._replace(tags={**block.tags, **tags}) for block in message.blocks))
        pairs = [(number, id) for number in blocks for id in sorted(free)]
        pairs.sort(key=lambda pair: _Zone.of(blocks[pair[0]]).fit(self._zones[pair[1]]), reverse=True)
        for number, id in pairs:
            if number in blocks and id in free:
                free.remove(id)
                self._list(id, blocks.pop(number))
        names = chain([message.id], (f"{message.id}#{number}" for number in count(2)))
        for block in blocks.values():
            self._list(next(id for id in names if id not in self._zones), block)
        self._listing.superseded |= dict.fromkeys(free, message.sent)

    def _cancel(self, message: Message) -> None:
        named = {message.id, *self._ancestors(message)}
        areas = {area for block in message.blocks for area in _Zone.of(block).areas}
        going_on, called_off = [], []
        for id in sorted(self._known_by(named) or (set() if message.references else self._reissued_by(message))):
            zone = self._zones[id]
            # An office may call off a warning for some areas, and go on with it for the rest in another message.
            if zone.identifier not in named and areas and areas.isdisjoint(zone.areas):
                going_on.append(zone)
            elif message.sent is None or zone.sent <= message.sent:
                called_off.append(zone)
                self._listing.cancelled.setdefault(id, message.sent)
        if going_on and areas - {area for zone in called_off if zone.identifier != message.id for area in zone.areas}:
            self._list_what_is_lifted(message, going_on[0].tags["series"])

    def _list_what_is_lifted(self, message: Message, series: str) -> None:
        """Those areas have dropped out of the warning's record, so they get one of their own."""
        for number, block in enumerate(message.blocks, start=1):
            tags = {**block.tags, "identifier": message.id, "series": series}
            self._list(f"{message.id}#lifted{number}", block._replace(tags=tags, cancelled=True))

    def _reissued_by(self, message: Message) -> set[str]:
        """Many senders refer to nothing, and just list the same warning under a new identifier."""
        return {
            id
            for block in message.blocks
            for id in self._by_subject.get(_Zone.of(block).subject, ())
            if (zone := self._zones[id]).areas and not zone.cancelled
            if not (zone.ends and block.starts) or block.starts <= zone.ends + LONGEST_GAP
        }

    def _may_be_replaced(self, id: str, sent: datetime) -> bool:
        return self._zones[id].identifier not in self._current and self._zones[id].sent <= sent

    def _ancestors(self, message: Message) -> list[str]:
        found = dict.fromkeys(message.references)
        queue = list(found)
        for id in queue:
            earlier = self._messages[id].references if id in self._messages else ()
            queue += [each for each in earlier if each not in found]
            found |= dict.fromkeys(earlier)
        return [id for id in found if id != message.id]

    def _known_by(self, identifiers: Iterable[str]) -> set[str]:
        return {id for identifier in identifiers for id in self._by_message.get(identifier, ())}

    def _list(self, own_id: str, block: Item) -> None:
        self._listing.items[own_id] = block
        self._listing.superseded.pop(own_id, None)
        self._note(own_id, _Zone.of(block))

    def _note(self, own_id: str, zone: _Zone) -> None:
        self._zones[own_id] = zone
        self._by_subject[zone.subject].add(own_id)
        for identifier in (zone.identifier, *zone.references):
            self._by_message[identifier].add(own_id)


def _with_plain_ids(message: Message) -> Message:
    id = _plain(message.id)
    return message._replace(id=id, references=tuple(each for each in map(_plain, message.references) if each != id))


def _plain(identifier: str) -> str:
    """They are stored in a list with spaces between."""
    return _fit_to_store(identifier.replace(" ", "%20"))
