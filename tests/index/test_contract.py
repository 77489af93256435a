"""What search relies on, in both indexes, against brute force over one seeded world."""

import math
import random
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest
import shapely

from server.accounts.viewers import Viewer
from server.catalog import reading as catalog
from server.catalog.records import Record
from server.geo.box import Box, Point
from server.geo.cells import ROOT
from server.geo.geodesic import distance
from server.geo.location import Location
from server.index import indexer
from server.index.bodies import body_of
from server.index.copies import fingerprint_of
from server.index.current import current_index
from server.index.interface import Bounds, Candidate, Scope, circle_around
from server.index.prose import PROSE_KINDS, moment_of, prose_of, vagueness
from server.index.selecting import MOST_SHARING_A_KEY
from server.index.selection import FACTS
from server.index.sqlite import SqliteIndex
from server.index.terms import kind_term, terms_of
from server.search import engine
from server.search.query import Request
from tests.support.fixtures import empty_catalogue
from tests.support.worlds import HERE, away, every_page, store

WORDS = ["zorp", "blick", "quux", "fnord", "wug", "zorplet", "東京"]
CENTRES = [HERE, Point(180, -16), Point(0, 90), Point(-70, -89.99), Point(0, 0)]
CROWDED = away(700)
ORIGINS = [*CENTRES, CROWDED, Point(-179.999, -16), Point(100, 20), Point(HERE.lon - 180, -HERE.lat)]
BOXES = [Box.around(HERE, 900), Box(179.9, -17, -179.99, -15), Box(-180, 89.9, 180, 90), Box(*CROWDED, *CROWDED)]
NOW = datetime(2026, 6, 1, tzinfo=UTC)
ANYWHERE = Bounds(NOW.timestamp(), -math.inf)
PLACES = (frozenset({kind_term("place")}),)


def clause(*groups):
    return tuple(frozenset(group.split()) for group in groups)


QUESTIONS = [
    [PLACES],
    [clause("zorp")],
    [clause("zorp wug", "#amenity/cafe"), clause("=quux"), clause("unheard")],
    [clause("^zor", "blick 東京")],
]
OF_TEXTS = [[clause("~zorp")], [clause("~wug ~quux", "~blick"), clause("fnord")], [clause(":kind/event")]]


def _location(chance):
    point = away(10 ** chance.uniform(0, 5.5), chance.uniform(0, 360), chance.choice(CENTRES))
    if chance.random() < 0.8 or abs(point.lat) > 60.9:
        return (Location(*point),)
    size = 10 ** chance.uniform(-4.5, 1.3)
    outline = shapely.box(point.lon - size, point.lat, point.lon, point.lat + size / 2)
    return Location.of(outline if point.lon - size > -180 else shapely.Point(point))


def _locations(chance):
    return tuple(each for _ in range(chance.choice([0, 1, 1, 1, 1, 1, 1, 3])) for each in _location(chance))


def _place(chance, number, locations):
    name, kind = " ".join(chance.sample(WORDS, chance.randint(1, 2))), chance.choice(["amenity/cafe", "shop/bakery"])
    prominence = chance.choice([0, 0, 0.5, round(chance.random(), 2)])
    return Record(str(number), "place", name, categories=(kind,), locations=locations, prominence=prominence)


def _text(chance, number):
    words = chance.choices(WORDS[:5], k=chance.randrange(12))
    moment = NOW - timedelta(hours=chance.randrange(60))
    when = {"starts": moment, "ends": moment + timedelta(hours=30)} if number % 4 == 0 else {"published": moment}
    kind, title = "event" if "starts" in when else "page", chance.choice(WORDS[:4])
    return Record(f"text{number}", kind, title, text=" ".join(words), locations=_locations(chance), **when)


@pytest.fixture(scope="module")
def world(each_index):
    """Some of it is written over, and some removed, after a first search."""
    indexer.rebuild()  # words of what earlier tests removed may linger
    chance = random.Random(10)
    places = [_place(chance, number, _locations(chance)) for number in range(900)]
    places += [_place(chance, number, (Location(*CROWDED),)) for number in range(900, 1_400)]
    texts = [_text(chance, number) for number in range(240)]
    store(places + texts[:200])
    for clauses in OF_TEXTS:
        current_index().texts.select(clauses, ANYWHERE)
    places[:60] = [_place(chance, number, _locations(chance)) for number in range(60)]
    texts[30:60] = [_text(chance, number) for number in range(30, 60)]
    places[60], texts[60] = Record("60", "page", text="zorp"), _place(chance, "text60", ())
    store(places[20:] + texts[20:])
    yield [(entry, terms_of(entry)) for page in catalog.all_entries(5_000) for entry in page]
    empty_catalogue()


@pytest.fixture(scope="module")
def fresh(world, tmp_path_factory):
    """An embedded index that was given the same entries at one go."""
    with closing(SqliteIndex(tmp_path_factory.mktemp("index") / "fresh.sqlite", create=True)) as index:
        index.update([entry for entry, _ in world])
        yield index


def satisfying(world, clauses, *, of_texts=False):
    return [
        entry
        for entry, terms in world
        if (entry.record.kind in PROSE_KINDS) == of_texts
        and any(all(group & terms for group in each) for each in clauses)
    ]


def is_of_points(entry):
    return all(location.wkb is None for location in entry.record.locations)


def by_brute_force(entries, scope):
    found = []
    for entry in entries:
        circles = [circle_around(each) for each in entry.record.locations]
        inside = [each for each in circles if each[2] or not scope.box or scope.box.contains(each[:2])]
        metres = min((max(distance(scope.origin, each[:2]) - each[2], 0) for each in inside), default=math.inf)
        found += [Candidate(metres, entry.id)] * (metres <= scope.radius)
    return sorted(found)


@pytest.mark.parametrize("origin", ORIGINS)
def test_points_come_in_geodesic_order_and_ties_by_id(world, origin):
    points = {entry.id for entry, _ in world if is_of_points(entry)}
    scopes = [Scope(origin), Scope(origin, 5_000), *(Scope(origin, box=box) for box in BOXES)]
    for number, scope in enumerate(scopes):
        clauses = QUESTIONS[(number + ORIGINS.index(origin)) % len(QUESTIONS)]
        expected = by_brute_force(filter(is_of_points, satisfying(world, clauses)), scope)
        assert [each for each in current_index().nearest(clauses, scope, 10) if each.id in points] == expected


@pytest.mark.parametrize("origin", [HERE, Point(-179.999, -16), Point(100, 20)])
def test_nothing_is_nearer_than_an_earlier_candidate_said(world, origin):
    located = [entry for entry in satisfying(world, QUESTIONS[1]) if entry.record.locations]
    truly = {entry.id: min(each.distance_from(origin) for each in entry.record.locations) for entry in located}
    found, farthest = list(current_index().nearest(QUESTIONS[1], Scope(origin), 10)), 0
    assert sorted(each.id for each in found) == sorted(truly)
    for at_least, id in found:
        farthest = max(farthest, at_least)
        assert truly[id] >= farthest - 1e-6
    within = {each.id for each in current_index().nearest(QUESTIONS[1], Scope(origin, 3_000), 10)}
    assert within >= {id for id, metres in truly.items() if metres <= 3_000}


@pytest.mark.parametrize("scope", [Scope(HERE), Scope(Point(100, 20)), Scope(Point(0, 0), box=BOXES[0])])
def test_a_walk_can_be_taken_up_anywhere(world, scope):
    points = {entry.id for entry, _ in world if is_of_points(entry)}
    whole = [each for each in current_index().nearest([PLACES], scope, 50) if each.id in points]
    for place in (0, len(whole) // 5, len(whole) // 2, len(whole) - 4):
        later = {each.id for each in whole[place + 1 :]}
        resumed = (each for each in current_index().nearest([PLACES], scope, 5, whole[place]) if each.id in later)
        assert list(islice(resumed, 20)) == whole[place + 1 : place + 21]


@pytest.mark.parametrize("of_texts", [False, True])
@pytest.mark.parametrize("box", [*BOXES, ROOT.box])
def test_whatever_touches_a_box_is_found_in_it(world, box, of_texts):
    shelf, clauses = (current_index().texts, OF_TEXTS[0]) if of_texts else (current_index(), QUESTIONS[1])
    entries = satisfying(world, clauses, of_texts=of_texts)
    halves = [shapely.box(*half) for half in box.halves()]
    touching = {
        entry.id
        for entry in entries
        for each in entry.record.locations
        if (shapely.intersects(each.geometry, halves).any() if each.wkb else box.contains(each.point))
    }
    spots = shelf.spots_in(clauses, box, 20_000)
    assert touching <= {spot.resource for spot in spots} <= {entry.id for entry in entries}
    assert touching <= {each.id for each in shelf.nearest(clauses, Scope(HERE, box=box), 10)}
    assert len(shelf.spots_in(clauses, box, 3)) == min(len(spots), 3)


@pytest.mark.parametrize("clauses", [*QUESTIONS, [], [clause("zorp", "")], [clause("unheard")]])
def test_the_prominent_and_the_unlocated(world, clauses):
    index, entries = current_index(), satisfying(world, clauses)
    prominent = sorted((-entry.record.prominence, entry.id) for entry in entries if entry.record.prominence)
    unlocated = [entry.id for entry in entries if not entry.record.locations]
    assert index.has_any(clauses) == bool(entries)
    assert index.most_prominent(clauses, 150) == [id for _, id in prominent[:150]]
    assert list(index.unlocated(clauses)) == unlocated
    assert list(index.unlocated(clauses, max(unlocated[:3], default=0))) == unlocated[3:]


def test_thousands_of_clauses_and_terms_are_taken(world):
    index, few = current_index(), [clause("zorp", "wug"), clause("quux", "wug")]
    idle = [clause(f"no{number} none", "wug", "blick") for number in range(700)]
    many = [few[0], *idle, few[1], (frozenset(f"none{number}" for number in range(70_000)),)]
    assert list(index.nearest(many, Scope(HERE), 10)) == list(index.nearest(few, Scope(HERE), 10)) != []
    assert index.most_prominent(many, 50) == index.most_prominent(few, 50) != []


def test_words_and_names_are_completed_and_corrected(world):
    index = current_index()
    assert index.terms_starting("zor", 10) == ["zorp", "zorplet"]
    assert index.terms_starting("=zorp", 3) == ["=zorp", "=zorpblick", "=zorpfnord"]
    assert index.terms_starting("東", 1) == [min(term for _, terms in world for term in terms if term[0] == "東")]
    assert index.terms_starting("z*", 10) == index.terms_starting("東" * 900, 10) == []
    assert index.texts.terms_starting("zor", 10) == ["zorp"]
    assert index.terms_sharing_an_end("", "zo", "ck", 4, 5) == ["blick", "zorp"]
    assert index.terms_sharing_an_end("=", "quuxw", "dwug", 6, 8) == ["fnordwug", "quuxwug"]


@pytest.mark.parametrize("clauses", OF_TEXTS)
def test_a_selection_has_every_text_with_its_uses(world, fresh, clauses):
    entries = {entry.id: entry for entry in satisfying(world, clauses, of_texts=True)}
    found = current_index().texts.select(clauses, ANYWHERE, ["~fnord"])
    assert sorted(found.ids) == list(entries) != []
    rows, postings = found.uses("~fnord")
    uses = {
        id: (prose_of(each.record).in_title["~fnord"], prose_of(each.record).in_text["~fnord"])
        for id, each in entries.items()
    }
    listed = dict(zip(found.ids[rows], postings[["in_title", "in_text"]].tolist(), strict=True))
    assert listed == {id: counts for id, counts in uses.items() if any(counts)}
    assert found.frequency("~fnord") == len(satisfying(world, [clause("~fnord")], of_texts=True))
    other = fresh.texts.select(clauses, ANYWHERE)
    for fact in FACTS:
        assert found[fact][found.ids.argsort()].tobytes() == other[fact][other.ids.argsort()].tobytes()


@pytest.mark.parametrize("clauses", OF_TEXTS)
def test_texts_by_age_by_words_and_by_distance(world, fresh, clauses):
    texts, entries = current_index().texts, satisfying(world, clauses, of_texts=True)
    ages = sorted((NOW.timestamp() - moment, each.id) for each in entries if (moment := moment_of(each.record)))
    assert texts.by_age(clauses, ANYWHERE, 25) == ages[:25]
    for bounds in (ANYWHERE, Bounds(NOW.timestamp(), NOW.timestamp(), BOXES[1], NOW.timestamp() - 86_400)):
        assert texts.best_by_words(clauses, bounds, 20) == fresh.texts.best_by_words(clauses, bounds, 20)
    assert list(texts.unlocated(clauses)) == [entry.id for entry in entries if not entry.record.locations]
    found = list(texts.nearest(clauses, Scope(HERE), 10))
    assert sorted(each.id for each in found) == [entry.id for entry in entries if entry.record.locations]
    at_one_point = {
        entry.id: distance(HERE, location.point) + vagueness(entry.record, location)
        for entry in filter(is_of_points, entries)
        for location in entry.record.locations[: len(entry.record.locations) == 1]
    }
    assert [each for each in found if each.id in at_one_point] == sorted((at, id) for id, at in at_one_point.items())


def test_what_is_known_of_all_texts(world):
    texts, entries = current_index().texts, satisfying(world, [()], of_texts=True)
    ids, counts = [entry.id for entry, _ in world], Counter(term for entry in entries for term in terms_of(entry))
    assert texts.size() == (len(entries), sum(body_of(entry.record).length for entry in entries))
    assert texts.frequencies(["~wug", "zorp", "~unheard"]) == {
        each: counts[each] for each in ("~wug", "zorp", "~unheard")
    }
    assert (texts.has_any([clause("~wug", "zorp")]), texts.has_any([clause("#amenity/cafe")])) == (True, False)
    in_a_row = {entry.id for entry in entries if "zorp wug" in entry.record.text or "quux wug" in entry.record.text}
    assert texts.having_run(ids, [["~zorp", "~quux"], ["~wug"]]) == in_a_row != set()


def test_texts_that_share_keys(world):
    texts, entries = current_index().texts, satisfying(world, [()], of_texts=True)
    prints = {entry.id: own for entry in entries if (own := fingerprint_of(entry.record))}
    assert texts.fingerprints([entry.id for entry, _ in world]) == prints
    moments, then = {entry.id: moment_of(entry.record) or 0 for entry in entries}, NOW.timestamp() - 20 * 3_600
    (commonest, most), *_, (rarest, _) = Counter(key for own in prints.values() for key in own.keys).most_common()
    assert most > 2 * MOST_SHARING_A_KEY
    for key in (commonest, rarest):
        sharing = sorted((moments[id], id) for id, own in prints.items() if key in own.keys)
        before, after = [id for at, id in sharing if at <= then], [id for at, id in sharing if at > then]
        assert texts.sharing_keys([key], then) == {*before[-MOST_SHARING_A_KEY:], *after[:MOST_SHARING_A_KEY]}


def test_paging_through_a_search_gives_every_match_once(world):
    found = [each.match.entry.id for each in every_page(Request(text="zorplet", near=HERE, limit=100))]
    assert len(found) == len(set(found))
    assert set(found) >= {entry.id for entry in satisfying(world, [clause("zorplet")])}
    assert engine.search(Request(text="zorplte", near=HERE), Viewer.ANONYMOUS).results
