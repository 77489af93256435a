"""One record of a thing that several pages name."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace
from tzfpy import get_tz

from server.catalog.records import Record
from server.sources.extraction.sites import is_for_contact
from server.sources.files.records import GEOCODED

# Where on a page a thing stood, and whether that is a page for contact.
_FITTEST_FIRST: Sequence[tuple[str, bool]] = (
    *(("page", True), ("frame", True), ("page", False), ("list", True), ("prose", True)),
    *(("frame", False), ("list", False), ("prose", False)),
)
_WORTH_GATHERING: Sequence[str] = ("phone", "opening_hours", "website", "cuisine")


def merged(found: Sequence[Record]) -> Record:
    """The one from the most fitting page, with what only the others know. Of equals, the first."""
    best, *_ = ranked = sorted(found, key=_unfitness)
    if best.kind != "place":
        return best
    # Where no page names it, the site's name is guessed from each page's title, and the usual guess is the best.
    guesses = Counter(each.name for each in ranked)
    named = min(ranked, key=lambda each: (1, -guesses[each.name]) if "named_after" in each.tags else (0, 0))
    located = min(ranked, key=lambda each: each.locations[0].precision if each.locations else float("inf"))
    kinds = min(ranked, key=lambda each: (not each.categories, each.categories_are_guessed))
    tags = {key: each.tags[key] for each in reversed(ranked) for key in _WORTH_GATHERING if key in each.tags}
    givers = {GEOCODED: located, "doubt": located, "named_after": named}
    tags |= {key: value for key, value in best.tags.items() if key not in givers}
    tags |= {key: each.tags[key] for key, each in givers.items() if key in each.tags}
    return replace(
        best,
        name=named.name,
        text=next((each.text for each in ranked if each.text), ""),
        categories=kinds.categories,
        categories_are_guessed=kinds.categories_are_guessed,
        tags=tags,
        address=located.address,
        locations=located.locations,
        time_zone=get_tz(*located.locations[0].point) if located.locations and "opening_hours" in tags else "",
    )


def _unfitness(record: Record) -> tuple[int, int]:
    rank = _FITTEST_FIRST.index((record.tags["found_in"], record.kind == "place" and is_for_contact(record.url)))
    return rank, -len(record.text) if record.kind == "event" else 0
