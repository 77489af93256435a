"""Whether two sources' records are of the same place. When in doubt they are not: a repeat hides nothing."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

from msgspec.structs import replace
from rapidfuzz.distance import OSA, Indel

from server.catalog.records import Kind, Record
from server.geo.geodesic import distance
from server.geo.location import Location
from server.language.families import BORROWING_NAMES, IN_CROWDS, families_named, families_of
from server.language.phrasebook import phrasebook
from server.language.tokens import squashed, words

Words = tuple[str, ...]

# How far apart two sources put one thing, at most. Other kinds are never merged.
FARTHEST_METRES: dict[Kind, float] = {"place": 150, "address": 150, "locality": 3_000}
USUAL_METRES = 75  # for places, unless their addresses agree or one is an area
WEAK_METRES = 25  # when only their kind is known, or their streets differ
SAME_DOOR_METRES = 15

# How well names agree.
SAME_OBJECT = 2.0  # OpenStreetMap's extracts share their ids
SAME_NAME = 1.0
SAME_BUT_FOR_KIND = 0.9  # "Café Ekberg" and "Ekberg"
WITH_A_BRANCH = 0.7  # "Alepa Kamppi" and "Alepa"
SAME_KIND_ONLY = 0.4
SLIP_COST = 0.1
OTHER_NAME_COST = 0.05
# These choose among several that would do.
SAME_FAMILY = 0.1
SAME_ADDRESS = 0.3
COST_PER_METRE = 0.002

MOST_NAMES = 12
SHORTEST_WITH_A_SLIP, SHORTEST_WITH_TWO_SLIPS = 5, 12
SHORTEST_WITH_ANOTHER_START = 8  # "Mozza" and "Cozza" are two restaurants
SHORTEST_LACKING_A_LETTER = 8
CLUE_LETTERS = 3
_BROAD_KINDS = frozenset({"shop", "office", "craft", "healthcare"})
# Words that one source writes and another leaves out.
_IDLE = frozenset(
    {"the", "and", "of", "und", "et", "ja", "de", "del", "da", "do", "di", "du", "la", "le", "les", "el", "il", "der"}
    | {"die", "das", "oy", "oyj", "ab", "ag", "gmbh", "kg", "ltd", "llc", "inc", "co", "plc", "sa", "srl", "bv", "sarl"}
    | {"store", "shop"}
)


class Traits:
    """What is compared of one record. Each is worked out once, and only if it is needed."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.names = [name for name in dict.fromkeys(map(words, record.names[:MOST_NAMES])) if name]

    @cached_property
    def clues(self) -> frozenset[str]:
        """Two names that share none are not worth comparing. One slip leaves a word's start or its end."""
        if self.record.kind != "place":
            return frozenset(map(squashed, self.names))
        ends = (
            end
            for name in self.names
            for word in (*name, "".join(name))
            for end in (word[:CLUE_LETTERS], word[-CLUE_LETTERS:])
        )
        return frozenset(ends)

    @cached_property
    def families(self) -> frozenset[str]:
        """By its categories or, without any, by the words of its name."""
        if self.record.categories:
            return families_of(self.record.categories)
        return frozenset[str]().union(*(families_named(word) for name in self.names[:1] for word in name))

    @cached_property
    def for_certain(self) -> "Traits":
        """Without a kind that is a guess, or as broad as "shop"."""
        record = self.record
        is_broad = all(kind.removesuffix("/yes") in _BROAD_KINDS for kind in record.categories)
        is_unsure = record.categories and (record.categories_are_guessed or is_broad)
        return Traits(replace(record, categories=())) if is_unsure else self

    @cached_property
    def bare_name(self) -> str:
        """Without the form of company, and without the town at its end."""
        name, town = [word for word in self.names[0] if word not in _IDLE], list(words(self.record.address.town))
        return squashed(name[: -len(town)] if town and name[1:][-len(town) :] == town else name)

    @cached_property
    def is_nameless(self) -> bool:
        """Or only called "Toilets"."""
        return not self.names or (len(self.names[0]) == 1 and not _telling(self.names[0]))

    @cached_property
    def address_words(self) -> frozenset[str]:
        address = self.record.address
        return frozenset(words(f"{address.house} {address.town}"))


def likeness(one: Traits, other: Traits) -> float | None:
    """None for two places. Otherwise the greater, the surer."""
    first, second = one.record, other.record
    if first.kind != second.kind or (one.clues.isdisjoint(other.clues) and not _share_only_a_kind(one, other)):
        return None
    if first.source_id == second.source_id and first.name == second.name and _is_an_osm_id(first.source_id):
        return SAME_OBJECT
    metres = min(gap_between(here, there) for here in first.locations for there in second.locations)
    if metres > FARTHEST_METRES[first.kind]:
        return None
    if first.kind != "place":  # their clues are whole names
        is_alike = first.kind == "address" or _is_settlement(first) == _is_settlement(second)
        return SAME_NAME - metres / FARTHEST_METRES[first.kind] / 2 if is_alike else None
    if (agreement := _agreement_of_places(one, other) or _agreement_of_what_is_certain(one, other)) is None:
        return None
    reach, points = _by_address(first, second)
    if agreement == SAME_KIND_ONLY:
        reach = min(reach, WEAK_METRES)
    elif reach == USUAL_METRES:
        reach += max(each.precision for each in (*first.locations, *second.locations))
    if metres > reach:
        return None
    return agreement + points + SAME_FAMILY * bool(one.families & other.families) - COST_PER_METRE * metres


def _agreement_of_places(one: Traits, other: Traits) -> float | None:
    is_same_family = bool(one.families & other.families)
    are_two_kinds = bool(one.families and other.families) and not is_same_family
    if are_two_kinds and one.record.categories and other.record.categories:
        return None  # a hotel and its bar, a statue and its bus stop
    # A building or a sight is of no family, and what is in it or next to it is often called after it.
    is_vague = any(each.record.categories and not each.families for each in (one, other))
    if is_vague and (one.families | other.families) & BORROWING_NAMES:
        return None
    if one.names and other.names and (agreement := _agreement_of_spellings(one, other)):
        return agreement
    if are_two_kinds:  # by what a name says, as in "Hotel Kämp" and "Kämp Bar"
        return None
    if one.names and other.names:
        if agreement := _agreement_of_names(one, other, exactly=is_vague):
            return agreement
        # A brand that both carry does not make "Alepa Kamppi" into "Alepa Forum".
        own, others = ([squashed(name) for name in each.names] for each in (one, other))
        if own[0] in others or others[0] in own or (set(own) & set(others) and not _start_alike(one, other)):
            return SAME_NAME - OTHER_NAME_COST
    return SAME_KIND_ONLY if _share_only_a_kind(one, other) else None


def _agreement_of_what_is_certain(one: Traits, other: Traits) -> float | None:
    """A list of "shops" has pharmacies too. A list of car parks or stops is still not what they are called after."""
    if (one.for_certain is one and other.for_certain is other) or (one.families | other.families) & BORROWING_NAMES:
        return None
    return _agreement_of_places(one.for_certain, other.for_certain)


def _share_only_a_kind(one: Traits, other: Traits) -> bool:
    main = one.record.categories[:1]
    if main != other.record.categories[:1] or one.record.kind != "place":
        return False
    return (one.is_nameless or other.is_nameless) and bool(families_of(main) - IN_CROWDS)


def _agreement_of_spellings(one: Traits, other: Traits) -> float | None:
    """Of their main names, as wholes."""
    if squashed(one.names[0]) == squashed(other.names[0]):
        return SAME_NAME
    shorter, longer = sorted((one.bare_name, other.bare_name), key=len)
    if shorter == longer:
        return SAME_NAME - OTHER_NAME_COST if shorter else None
    # A letter that is missing is a slip. One that is another, as in "Café Roma" and "Café Rosa", may well not be.
    lacks_a_letter = len(shorter) >= SHORTEST_LACKING_A_LETTER and Indel.distance(shorter, longer) == 1
    numbers, others = (list(filter(_is_a_number, each.names[0])) for each in (one, other))
    return SAME_BUT_FOR_KIND - SLIP_COST if lacks_a_letter and numbers == others else None


def _agreement_of_names(one: Traits, other: Traits, *, exactly: bool) -> float | None:
    """Of their main names, word by word."""
    shared, slips, rests = _aligned(one.names[0], other.names[0])
    kinds = [frozenset[str]().union(*map(families_named, rest)) for rest in rests]
    own, others = (_telling(rest) for rest in rests)
    if (exactly and any(kinds)) or (all(kinds) and kinds[0].isdisjoint(kinds[1])):
        return None
    if any(
        said and each.families and said.isdisjoint(each.families)
        for said, each in zip(kinds, (other, one), strict=True)
    ):
        return None  # "Stockmann Parking" is not the shop
    if own and others:  # "Mac Donalds" and "McDonald's"
        return SAME_BUT_FOR_KIND - SLIP_COST if _slips_between(squashed(own), squashed(others)) is not None else None
    if not _telling(shared):
        return None
    if not (own or others):
        return SAME_BUT_FOR_KIND - SLIP_COST * slips
    return (
        WITH_A_BRANCH if not (exactly or slips) and _adds_a_branch(*((one, other) if own else (other, one))) else None
    )


def _adds_a_branch(longer: Traits, shorter: Traits) -> bool:
    """Whether the one's name is the other's, and then says which branch or where."""
    full, start = _telling(longer.names[0]), _telling(shorter.names[0])
    extra, address = full[len(start) :], longer.address_words | shorter.address_words
    if full[: len(start)] != start or address.issuperset(start):
        return False
    if address.issuperset(extra):
        return True
    if any(map(_is_a_number, extra)) or (longer.families | shorter.families) & BORROWING_NAMES:
        return False
    are_both_classified = longer.record.categories and shorter.record.categories
    return bool(are_both_classified) or longer.names[0][: len(shorter.names[0])] == shorter.names[0]


def _start_alike(one: Traits, other: Traits) -> bool:
    return _telling(one.names[0])[:1] == _telling(other.names[0])[:1]


def _aligned(name: Words, another: Words) -> tuple[list[str], int, tuple[list[str], list[str]]]:
    """The words that both have, how many slips that took, and the rest of each."""
    shared, slips, rest, unused = [], 0, [], list(another)
    for word in name:
        fits = [(count, each) for each in unused if (count := _slips_between(word, each)) is not None]
        if fits:
            count, used = min(fits)
            unused.remove(used)
            shared += [word, used]
            slips += count
        else:
            rest.append(word)
    return shared, slips, (rest, unused)


def _slips_between(word: str, another: str) -> int | None:
    if word == another or another in _equivalents(word) or word in _equivalents(another):
        return 0
    shortest = min(len(word), len(another))
    if word.removesuffix("s") == another.removesuffix("s") and shortest > 2:
        return 0
    most = (shortest >= SHORTEST_WITH_A_SLIP) + (shortest >= SHORTEST_WITH_TWO_SLIPS)
    starts_otherwise = word[0] != another[0] and shortest < SHORTEST_WITH_ANOTHER_START
    if not most or starts_otherwise or not (word + another).isalpha():
        return None
    count: int = OSA.distance(word, another, score_cutoff=most)
    return count if count <= most else None


@lru_cache(maxsize=20_000)
def _equivalents(word: str) -> set[str]:
    return phrasebook().equivalents(word)


def _telling(name: Iterable[str]) -> list[str]:
    """The words that say more than what kind of place or company it is."""
    return [word for word in name if word not in _IDLE and not families_named(word)]


def _is_a_number(word: str) -> bool:
    """As in "Gate 2" and "Hall B"."""
    return word.isdigit() or (len(word) == 1 and word.isascii())


def _by_address(first: Record, second: Record) -> tuple[float, float]:
    """How far apart their addresses allow them to be, and the points that those give."""
    streets = [tuple(word for word in words(each.address.street) if not word.isdigit()) for each in (first, second)]
    if not all(streets):
        return USUAL_METRES, 0
    _, _, rests = _aligned(*streets)
    if all(rests) and squashed(streets[0]) != squashed(streets[1]):
        return WEAK_METRES, 0  # a corner house has two
    numbers = [set(filter(str.isdigit, words(each.address.house))) for each in (first, second)]
    if not all(numbers):
        return USUAL_METRES, 0
    return (FARTHEST_METRES["place"], SAME_ADDRESS) if numbers[0] & numbers[1] else (SAME_DOOR_METRES, 0)


def gap_between(here: Location, there: Location) -> float:
    if here.wkb is None and there.wkb is None:
        return distance(here.point, there.point)
    return min(here.distance_from(there.point), there.distance_from(here.point))


def _is_an_osm_id(source_id: str) -> bool:
    return source_id.startswith(("node/", "way/", "relation/"))


def _is_settlement(record: Record) -> bool:
    """And not the region or the country that is named after one."""
    wider = ("country", "state", "region", "province", "county")
    return record.tags.get("place") not in wider and not any(f"place/{each}" in record.categories for each in wider)
