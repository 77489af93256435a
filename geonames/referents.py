"""What a name in a text can stand for."""

from typing import Literal, NamedTuple

# A feature is any loaded thing that is named from afar, such as a mountain. A spot is one that only its town knows.
ReferentKind = Literal["spot", "feature", "town", "district", "region", "country", "continent"]
# How a name leads to a place. "bare" lacks the word for its kind, as "Orange" for Orange County. "derived" is a
# demonym that was guessed from its ending. "foreign" is its name in another language than the text's.
Role = Literal["own", "alternate", "foreign", "bare", "abbreviation", "code", "demonym", "derived", "inflected"]

# What a mention does in its sentence: "in Oslo", "Oslo votes", "Norwegian", "the Oslo Accords".
Part = Literal["setting", "named", "demonym", "in a name"]

AREA_KINDS: frozenset[ReferentKind] = frozenset({"district", "region", "country", "continent"})


class Referent(NamedTuple):
    geonames_id: int | None
    kind: ReferentKind
    name: str
    lat: float
    lon: float
    radius: float  # metres
    population: int = 0
    country_code: str = ""
    region_id: int | None = None
    district_id: int | None = None
    is_capital: bool = False
    local_id: int | None = None  # the caller's own, for a name that it passed in

    def contains(self, other: "Referent") -> bool:
        if self.kind == "country":
            return other.kind != "country" and other.country_code == self.country_code
        is_part = self.geonames_id is not None and self.geonames_id in (other.region_id, other.district_id)
        return is_part and self.kind in AREA_KINDS


class Candidate(NamedTuple):
    referent: Referent
    role: Role


class Sighting(NamedTuple):
    """A span that may name a place."""

    first: int
    stop: int
    name: str  # sightings with equal names mean the same
    candidates: tuple[Candidate, ...]
    says_area: bool = False  # "Kent county", "province of Lugo"
    is_qualified: bool = False  # the "Paris" of "Paris, Texas"
    is_qualifier: bool = False
    is_elsewhere: bool = False  # qualified by an area that holds none of the candidates


class Mention(NamedTuple):
    start: int
    end: int  # exclusive
    referent: Referent
    confidence: float  # from 0 to 1: that this is a place's name, and that place's
    part: Part = "named"


class Home(NamedTuple):
    """Where a text's source is."""

    lat: float
    lon: float
    radius: float = 0.0  # metres. A national newspaper's is its country's.
    country_code: str = ""  # by default, the one at the position
