"""Places that no record stands for: the middle of a postcode, and where two streets cross."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, product

from shapely.ops import nearest_points

from server.catalog.reading import Sources
from server.geo.areas import Circle
from server.geo.box import Point
from server.geo.geodesic import distance
from server.language.phrasebook import phrasebook
from server.language.tokens import fold
from server.language.tokens import words as words_of
from server.search import world
from server.search.conditions import expression
from server.search.interpretation import Where, Words
from server.search.postcodes import POSTCODE, postcodes_called
from server.search.query import Match
from server.search.references import Reference

MOST_STREETS = 12  # of one name
MOST_DIVISIONS = 2
WIDEST_GAP_METRES = 30  # a street may end at the kerb, or at a roundabout

_YEAR = re.compile(r"(?:19|20)\d\d")


def may_be_one(where: Where) -> bool:
    """It takes a preposition or a kind of place before it, and "floods in 2024" has a year."""
    return where.relation != "named" and not _YEAR.fullmatch(" ".join(where.words))


def postcode(words: Words, here: Point, sources: Sources) -> Reference | None:
    """Alone, or with its town before or after it."""
    cuts = range(len(words), 0, -1)
    divisions = [*((words[:cut], words[cut:]) for cut in cuts), *((words[cut:], words[:cut]) for cut in cuts)]
    found = [
        match
        for part, town in divisions
        if (code := next(filter(POSTCODE.fullmatch, (joint.join(part).upper() for joint in ("-", ""))), None))
        and (not town or world.gazetteer().named(" ".join(town)))
        for match in postcodes_called(code, here, frozenset(), sources)
        if not town or words_of(match.entry.record.address.town) in (town, ())
    ]
    if not (found and (middle := found[0].location)):
        return None
    return Reference(found[0].entry.record.name, middle.point, Circle(middle.point, middle.precision))


def crossing(words: Words, text: str, streets_called: Callable[[Words], Iterator[Match]]) -> Reference | None:
    """The words are a part of the text, which alone still has its "&"."""

    def likeliest(name: Words) -> list[Match]:
        found = list(islice(streets_called(name), MOST_STREETS))
        return [each for each in found if any(way.manner == "name" for way in each.ways)] or found

    if corner := expression("corner").search(line := " ".join(words)):
        is_leading = phrasebook().filler.issuperset(line[: corner.start()].split())
        words = words_of(line[corner.end() :]) if is_leading else words
    for first, second in islice(_divisions(words, fold(text)), MOST_DIVISIONS):
        streets = likeliest(first)
        for one, other in product(streets, likeliest(second) if streets else ()):
            names = one.entry.record.name, other.entry.record.name
            if one.location and other.location and names[0] != names[1]:
                start, end = (
                    Point(at.x, at.y) for at in nearest_points(one.location.geometry, other.location.geometry)
                )
                if distance(start, end) <= WIDEST_GAP_METRES:
                    return Reference(" & ".join(names), start)
    return None


def _divisions(words: Words, folded: str) -> Iterator[tuple[Words, Words]]:
    for joint in re.finditer(rf"[&/@]|{expression('and').pattern}", folded):
        before = words_of(folded[: joint.start()])
        if len(joint[0]) == 1 and joint[0] not in "&@" and folded[: joint.start()].rstrip()[-1:].isdigit():
            continue  # "5 E 12th Street" and "5/12" are houses
        for length in range(1, len(words)):
            if before[-length:] == words[:length] and (second := words[length + len(words_of(joint[0])) :]):
                yield words[:length], second
