"""A resource as a typed value. `Record` is also the stored format: give every new field a default."""

from datetime import datetime
from typing import Literal, NamedTuple, get_args

import msgspec

from server.geo.location import Location

Kind = Literal["place", "address", "street", "locality", "page", "feed", "event"]
KINDS: tuple[Kind, ...] = get_args(Kind)

Severity = Literal["", "minor", "moderate", "severe", "extreme"]

HOUSE_NUMBER_FIRST = frozenset(
    {"AU", "CA", "FR", "GB", "GG", "HK", "IE", "IM", "IN", "JE", "KE", "LK", "LU", "MA", "MC", "MT", "MY", "NG", "NZ"}
    | {"PH", "PK", "SG", "TH", "US", "VN", "ZA"}
)


class Address(msgspec.Struct, frozen=True, omit_defaults=True):
    street: str = ""
    house_number: str = ""
    postcode: str = ""
    town: str = ""
    region: str = ""
    country: str = ""
    country_code: str = ""

    @property
    def house(self) -> str:
        """The street and the number, in the country's order."""
        parts = [self.street, self.house_number]
        return " ".join(reversed(parts) if self.country_code in HOUSE_NUMBER_FIRST else parts).strip()

    @property
    def line(self) -> str:
        town = f"{self.postcode} {self.town}".strip()
        return ", ".join(dict.fromkeys(filter(None, (self.house, town or self.region, self.country))))


FeedType = Literal["news", "blog", "classifieds", "warnings", "events"]


class Feed(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is known of a feed. Its own record has this, and so does each of its items."""

    type: FeedType = "news"
    country_code: str = ""
    podcast: bool = False


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a source says about one thing."""

    source_id: str
    kind: Kind
    name: str = ""
    other_names: tuple[str, ...] = ()  # translations, old and short names, brands
    text: str = ""
    categories: tuple[str, ...] = ()  # the main one first
    tags: dict[str, str] = {}
    address: Address = Address()
    url: str = ""
    locations: tuple[Location, ...] = ()
    starts: datetime | None = None
    ends: datetime | None = None
    time_zone: str = ""  # in which its opening hours are meant
    prominence: float = 0.0  # from 0, for most things, to 1 for a world city or a site's best linked page
    author: str = ""
    official: bool = False  # whether the operator vouches for the author
    severity: Severity = ""
    cancelled: bool = False  # an event that was called off. It ended then.
    published: datetime | None = None  # for a feed, its newest item's
    language: str = ""  # ISO 639-1
    mentions: tuple[str, ...] = ()  # the people, bodies and places that its text names
    feed: Feed | None = None
    categories_are_guessed: bool = False  # as from the name of its file
    link_texts: tuple[str, ...] = ()  # what other pages call a page, the most usual first

    @property
    def is_severe(self) -> bool:
        """An official warning of danger, which passes digests and quiet hours."""
        return self.official and self.severity in ("severe", "extreme")

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.other_names) if self.name else self.other_names


class Entry(NamedTuple):
    """A record that has a place in the catalogue."""

    id: int
    source: int
    record: Record


_encoder = msgspec.json.Encoder(order="deterministic")
decode = msgspec.json.Decoder(Record).decode


def encode(record: Record) -> str:
    """Equal records give equal text, which is how a load tells that nothing changed."""
    return _encoder.encode(record).decode()


def as_stored(record: Record) -> Record:
    """As it will be read back, with 5 as 5.0. Otherwise it would count as changed when it is first kept."""
    return decode(encode(record))
