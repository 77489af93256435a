"""Answers another node from the offered sources alone. It asks nobody else, so a query is never passed on."""

import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, islice, product

import msgspec
from django.utils import timezone

from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.reading import Sources
from server.common.batches import batches
from server.common.errors import TooOften
from server.community import identity, offer, tallies
from server.community.copies.provenance import provenances
from server.community.models import Peer
from server.community.resources import Resource, outgoing, touches
from server.community.search.excerpts import excerpt_of
from server.community.search.protocol import MOST_PLACES, MOST_TEXTS, REPLY_BYTES, Answer, Found, Question, Wanted
from server.geo.box import Point, wrap_longitude
from server.index.prose import PROSE_KINDS
from server.index.terms import category_term, kind_term
from server.language.tokens import words
from server.search.attempts import Attempt, Reading
from server.search.interpretation import Interpretation, Live, When
from server.search.listings import Listings
from server.search.planning import Plan
from server.search.preferences import Preferences
from server.search.query import Match, Request, Way
from server.search.retrieval import Retrieval
from server.search.shortlist import shortlist
from server.search.text_shortlist import TextSearch
from server.search.ways import any_of

MARGIN_METRES = 1_000  # around the cell, within which everything is sent
BEYOND_EACH_SIDE, BEYOND_IN_ALL = 25, 200
NEWEST_TEXTS, SOONEST_EVENTS = 20, 150
MOST_COUNTED = 60_000
MOST_SECONDS = 1.0
LARGE, LARGE_PER_MINUTE = 1_000, 30  # answers for one node. Its further ones are thinned to this size
LOOKING_BACK = When(relation="past", minute=timedelta(days=62) // timedelta(minutes=1))
LANDMARKS = (
    *("railway/station", "railway/halt", "public_transport/station", "amenity/bus_station", "amenity/ferry_terminal"),
    *("aeroway/aerodrome", "amenity/hospital", "amenity/university", "amenity/townhall", "amenity/casino"),
    *("amenity/theatre", "amenity/library", "amenity/marketplace", "amenity/place_of_worship", "place/square"),
    *("tourism/attraction", "tourism/museum", "tourism/hotel", "tourism/zoo", "historic/castle", "historic/monument"),
    *("leisure/park", "leisure/stadium", "leisure/marina", "natural/beach", "shop/mall", "shop/department_store"),
)


def answer(peer: Peer, question: Question) -> Answer:
    deadline, sources = time.monotonic() + MOST_SECONDS, _sources_of(question.of)
    if not sources.by_id:
        return Answer()
    plan = _plan(question, sources)
    attempt = _attempt(plan, question)
    around = _in_and_around_the_cell(attempt.retrieval, question)
    most = MOST_PLACES if len(around) <= LARGE or _may_have_a_large_answer(peer) else LARGE
    first = [*(each.match for each in attempt.places.ranked), *_texts(attempt, question)]
    first += [] if question.landmarks else _beyond_the_cell(attempt.retrieval, question, len(around))
    rest = (match for batch in batches(around, 500) for match in attempt.retrieval.own(batch))

    resources: dict[int, Resource] = {}
    room = REPLY_BYTES - 10_000
    for batch in batches(chain(first, rest), 100):
        listings = plan.listings.with_status([match.listing for match in batch])
        sent = {
            match.entry.id: outgoing(match.entry, sources.by_id[match.entry.source], listing.status)
            for match, listing in zip(batch, listings, strict=True)
            if match.entry.id not in resources and match.entry.source in sources.by_id
        }
        sent = {id: excerpt_of(resource, question) for id, resource in sent.items()}
        room -= len(msgspec.json.encode(list(sent.values())))
        if room < 0 or len(resources) + len(sent) > most or (resources and time.monotonic() > deadline):
            return Answer(list(resources.values()), is_thinned=True)
        resources |= sent
    return Answer(list(resources.values()))


def look_up(peer: Peer, wanted: Wanted) -> Found:
    for entry in catalog.entries([wanted.key]):
        copy = provenances().get(entry.source)
        sources = _sources_of(of := copy.node if copy else "")
        if source := sources.by_id.get(entry.source):
            return Found(outgoing(entry, source, Listings(sources, or_unmerged=True).of([entry])[0].status), of)
    return Found(None)


def _sources_of(origin: str) -> Sources:
    """This node's own, or its copies of another's under the names and credits that they have there."""
    if not origin:
        return offer.sources()
    public = {} if offer.is_withheld(identity.own()) else catalog.sources_for(Viewer.ANONYMOUS).by_id
    copies = {
        id: public[id]._replace(name=copy.source, credit=copy.credit, credit_url=copy.credit_url)
        for id, copy in provenances().items()
        if copy.is_mirrored and copy.node == origin and id in public
    }
    return Sources(copies, some_are_hidden=True)


def _plan(question: Question, sources: Sources) -> Plan:
    """The words are never parsed, so they cannot name a place or a condition."""
    request = Request(near=question.cell.box.centre, radius=question.reach, kinds=frozenset(question.kinds))
    plan = Plan(request, sources, timezone.now(), Listings(sources))
    subjects = tuple(filter(None, (words(" ".join(subject)) for subject in question.subjects)))
    asked = Interpretation(
        subjects,
        when=LOOKING_BACK if question.past else None,
        needs=frozenset(question.needs),
        any_need=bool(question.needs),
        status=tuple(Live(about, "at_least", 0) for about in question.live),
        genre=question.genre,
        literal=words(" ".join(question.needs)),
    )
    plan.interpretations, plan.uses_encoder = (asked,), False
    return plan


def _attempt(plan: Plan, question: Question) -> Attempt:
    """Whatever the asker might take the words to mean."""
    plain = plan.attempt(Reading(0, "plain"))
    query = plain.retrieval.query
    if question.landmarks:
        terms = frozenset({*map(category_term, LANDMARKS), kind_term("street"), kind_term("locality")})
        query = query._replace(ways=(Way("kind", (terms,)),), text_ways=(), in_line=None)
    elif query.ways and question.categories:
        query = query._replace(ways=(*query.ways, _of_kinds(question.categories)))
    if question.subjects and plain.first is None:
        best = plan.best_attempt()
        guessed = best.retrieval.query
        if query.ways and question.guesses and not best.is_led_by_a_place:
            query = query._replace(ways=(*query.ways, _of_kinds(question.guesses)))
        query = query._replace(
            ways=(*query.ways, *(way for way in guessed.ways if way not in query.ways)), text_ways=guessed.text_ways
        )
    retrieval = plain.retrieval.of(query._replace(in_line=None))
    attempt = plain.of(retrieval)
    if not query.ranked:
        attempt.places = shortlist(retrieval, Preferences())
    return attempt


def _of_kinds(categories: tuple[str, ...]) -> Way:
    return any_of("kind", dict.fromkeys(map(category_term, categories), 1))


def _in_and_around_the_cell(retrieval: Retrieval, question: Question) -> list[int]:
    """In a fixed order that is scattered over the cell, so that stopping early favours no part of it."""
    if not retrieval.query.ways:
        return []
    box = question.cell.box.widened(MARGIN_METRES)
    ids = {
        spot.resource
        for spot in retrieval.index.spots_in(retrieval.clauses, box, MOST_COUNTED)
        if spot.radius or box.contains((spot.lon, spot.lat))
    }
    return sorted(ids, key=lambda id: id * 2_654_435_761 % 2**32)


def _beyond_the_cell(retrieval: Retrieval, question: Question, inside: int) -> Iterator[Match]:
    """The nearest to each corner and each side, for whoever stands there with nothing close by."""
    if not retrieval.query.ways:
        return
    outwards = list(islice(retrieval.by_distance(BEYOND_IN_ALL), BEYOND_IN_ALL)) if inside < BEYOND_IN_ALL else None
    yield from outwards or ()
    if outwards is not None and len(outwards) < BEYOND_IN_ALL:
        return
    box = question.cell.box
    for lon, lat in product((box.west, box.centre.lon, box.east), (box.south, box.centre.lat, box.north)):
        scope = retrieval.scope._replace(origin=Point(wrap_longitude(lon), lat))
        nearest = retrieval.index.nearest(retrieval.clauses, scope, BEYOND_EACH_SIDE)
        yield from retrieval.own([each.id for each in islice(nearest, BEYOND_EACH_SIDE)])


def _texts(attempt: Attempt, question: Question) -> list[Match]:
    """The best and the newest in reach, the events that come soonest, and the best that have no place."""
    query = attempt.retrieval.query
    if not query.text_ways:
        return []
    found = [each.match for each in attempt.texts.ranked]
    found += (match for _, match in islice(attempt.texts.by_age(NEWEST_TEXTS), NEWEST_TEXTS))
    if "event" in (query.kinds or PROSE_KINDS):
        events = TextSearch(attempt.retrieval.of(query._replace(kinds=frozenset({"event"}))), Preferences())
        found += (match for _, match in islice(events.by_age(SOONEST_EVENTS), SOONEST_EVENTS))
    anywhere = TextSearch(attempt.retrieval.of(query._replace(radius=None)), Preferences())
    found += (
        each.match
        for each in anywhere.ranked
        if each.match.location is None or touches(each.match.entry.record, question.region)
    )
    return list({match.entry.id: match for match in found}.values())[:MOST_TEXTS]


def _may_have_a_large_answer(peer: Peer) -> bool:
    try:
        tallies.spend("large answers", peer.id, LARGE_PER_MINUTE)
    except TooOften:
        return False
    return True
