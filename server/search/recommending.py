"""What to show when the search box is empty."""

from collections import Counter

from django.utils import timezone

from server.accounts.profiles import Profile
from server.accounts.viewers import Viewer
from server.catalog.reading import sources_for
from server.geo.box import Point
from server.index.current import current_index
from server.index.terms import category_term, kind_term
from server.search import weights
from server.search.engine import Page, results_of
from server.search.hours import opening_at
from server.search.interpretation import Interpretation
from server.search.listings import Listings
from server.search.preferences import Preferences
from server.search.query import Query, Way
from server.search.retrieval import Retrieval
from server.search.shortlist import Ranked, shortlist
from server.search.text_shortlist import TextSearch

METRES = 10_000
MOST_OF_A_KIND = 3
MOST_INTERESTS = 40
# For someone who has named no interest.
OF_GENERAL_INTEREST = ("tourism/attraction", "tourism/museum", "leisure/park", "amenity/cafe", "amenity/restaurant")


def for_you(near: Point | None, viewer: Viewer, profile: Profile, limit: int) -> Page:
    """A few of each thing that they like, and events, leaving out what is known to be closed."""
    sources, now, preferences = sources_for(viewer), timezone.now(), Preferences.of(profile)
    if (origin := near or sources.home) is None:
        return Page([], now)
    liked = sorted(preferences.liked, key=lambda term: (-preferences.liked[term], term))[:MOST_INTERESTS]
    wanted = liked or list(map(category_term, OF_GENERAL_INTEREST))
    ways = tuple(Way("kind", (frozenset({term}),)) for term in wanted)
    asked, visible = Interpretation(order="best"), frozenset(sources.by_id)
    query = Query(asked, ways, True, visible, frozenset(), origin, METRES, hidden_sites=profile.hidden_sites)
    wanted = [*wanted, kind_term("event")]
    query = query._replace(text_ways=tuple(Way("anything", (frozenset({term}),)) for term in wanted))
    shown, chosen, listings = Counter[str](), [], Listings(sources)
    retrieval = Retrieval(current_index(), sources, query, now, listings)
    texts = TextSearch(retrieval, preferences).ranked
    # Nothing was typed, so a text's words cannot fit worse than a place's.
    texts = [Ranked(match, score._replace(text=weights.NAMED_KIND)) for match, score in texts]
    for match, score in sorted(shortlist(retrieval, preferences).ranked + texts, key=lambda each: -each.score.total):
        record, reason = (
            match.listing.with_hours(match.entry.record),
            next(term for term in wanted if term in match.terms),
        )
        if shown[reason] < MOST_OF_A_KIND and opening_at(record, now).open is not False:
            shown[reason] += 1
            chosen.append((match, score))
    return Page(results_of(chosen[:limit], sources.by_id, listings), now)
