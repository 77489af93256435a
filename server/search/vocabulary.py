"""Whether "with X" asks about live status, or is ordinary words. That depends on what has been reported, and where."""

from itertools import chain

from server.catalog import reading as catalog
from server.catalog import status_reading
from server.language.ontology import WIDESPREAD, named
from server.search.interpretation import Interpretation, Words
from server.search.listings import Listings
from server.search.parse import MAX_CHARACTERS, parse
from server.search.status_conditions import fit_of
from server.search.status_parsing import reported_in

# Just after the last report has expired, "nothing" is a better answer than every place that might have it.
PEOPLES_WORDS_LINGER_SECONDS = 3_600
HOLDERS_EXAMINED = 100


def interpret(text: str, listings: Listings, name: Words = ()) -> tuple[Interpretation, ...]:
    """One report of a sauna at a gym must not change what "hotel with sauna" finds."""
    reported = reported_in(text[:MAX_CHARACTERS], lambda: chain.from_iterable(listings.keys.values()))
    readings = parse(text, reported, name)
    if not reported or not readings:
        return readings
    called = [named(" ".join(words), WIDESPREAD) for words in readings[0].subjects]
    kinds = tuple(chain.from_iterable(called)) if all(called) else ()
    return parse(text, frozenset(each for each in reported if _is_reported_for(kinds, *each, listings)), name)


def _is_reported_for(kinds: tuple[str, ...], name: str, about: str, listings: Listings) -> bool:
    """What the map itself can answer, such as pizza or toilets, only an operator's sensor makes a matter of status."""
    is_on_the_map = name == about and bool(named(name, WIDESPREAD))
    people_since = None if is_on_the_map else listings.now - PEOPLES_WORDS_LINGER_SECONDS
    holders = [
        resource
        for source, keys in listings.keys.items()
        for resource in status_reading.some_holders(
            source, [key for key in keys if fit_of(key, about)], people_since, HOLDERS_EXAMINED
        )
    ]
    if not kinds or len(holders) >= HOLDERS_EXAMINED:
        return bool(holders)
    return any(
        not listing.categories or any(category.startswith(kinds) for category in listing.categories)
        for listing in listings.of(catalog.entries(holders), with_status=False)
    )
