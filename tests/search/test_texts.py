"""Finding and ranking pages, feeds and events."""

import random
from datetime import timedelta

import pytest

from server.accounts.viewers import Viewer
from server.catalog import reading
from server.catalog.records import Feed
from server.geo.location import Location
from server.search import text_shortlist
from server.search.engine import search
from server.search.query import Request
from tests.support.news import CAGLIARI, NOW, area, event, found, page
from tests.support.worlds import HERE, away, every_page, place, store

pytestmark = pytest.mark.usefixtures("catalogue")
TEXTS = frozenset({"page", "feed"})


def test_floods_near_cagliari_this_week():
    there = (Location(*CAGLIARI, 5_000),)
    store(
        [
            page("Streets flooded", days=1, locations=there),
            page("Strade allagate", days=2, locations=there, language="it", topics=["flood"]),
            page("Flood of last month", days=30, locations=there),
            page("Flood in Helsinki"),
            page("Flood somewhere", metres=None),
            page("Regatta", locations=there),
        ]
    )
    assert found("floods near Cagliari this week") == ["Streets flooded", "Strade allagate"]


@pytest.mark.parametrize(
    ("when", "days"),
    [
        ("today", [0]),
        ("yesterday", [1]),
        ("gestern", [1]),
        ("on Monday", [3]),
        ("this week", [0, 1, 3]),
        ("last weekend", [5]),
        ("last week", [5, 9]),
        ("in the last week", [0, 1, 3, 5]),
        ("past 2 days", [0, 1]),
        ("in the past two weeks", [0, 1, 3, 5, 9]),
        ("last 12 hours", [0]),
        ("negli ultimi 4 giorni", [0, 1, 3]),
        ("this month", [0, 1, 3, 5, 9]),
        ("last month", [20]),
        ("on 24 April", [20]),
        ("recently", [0, 1, 3, 5, 9]),
        ("tomorrow", []),
        ("open now", []),
    ],
)
def test_a_page_fits_a_time_by_when_it_was_published(when, days):
    store([*(page(f"Zorp {age}", days=age) for age in (0, 1, 3, 5, 9, 20)), page("Zorp undated", published=None)])
    assert found(f"zorp {when}") == [f"Zorp {age}" for age in days]


def test_what_has_ended_is_found_only_by_looking_back():
    store([event("Zorp fair", in_days=-1), place("Zorp Bar", 0, "amenity/bar")])
    assert found("zorp") == ["Zorp Bar"]
    assert found("zorp yesterday") == ["Zorp fair"]


def test_the_title_counts_more_than_the_text_and_a_rare_word_more_than_a_common_one():
    store([page("Council meets", "A viaduct was discussed."), page("Viaduct opens", "A ribbon was cut.")])
    assert found("viaducts") == ["Viaduct opens", "Council meets"]
    common = [page(f"Other {number}", "blick") for number in range(9)]
    store([page("Common", "blick blick blick zorp"), page("Rare", "blick zorp zorp zorp"), *common])
    assert found("blick zorp") == ["Rare", "Common"]


def test_words_are_stemmed_in_the_language_of_the_text():
    store([page("Nuove biblioteche", language="it"), page("Zwei Brücken gesperrt", language="de")])
    assert found("biblioteca", kinds=TEXTS) == ["Nuove biblioteche"]
    assert found("Brücke", kinds=TEXTS) == ["Zwei Brücken gesperrt"]


def test_newer_and_nearer_come_first_and_an_unlocated_item_is_found():
    store(
        [
            page("Zorp old", days=200),
            page("Zorp nowhere", metres=None),
            page("Zorp far", metres=90_000),
            page("Zorp near"),
        ]
    )
    assert found("zorp") == ["Zorp near", "Zorp far", "Zorp nowhere", "Zorp old"]
    assert found("", kinds=TEXTS) == found("zorp")


def test_latest_is_strictly_by_time():
    store([page("Zorp zorp", days=2), page("Other", "zorp", 900_000, days=1), place("Zorp")])
    assert found("latest zorp") == ["Other", "Zorp zorp"]
    assert found("latest zorp near me") == ["Zorp zorp"]


def test_a_country_wide_item_is_not_next_door_but_a_warning_holds_everywhere_in_its_area():
    warning = event("Zorp gale", severity="severe", feed=Feed("warnings"), locations=area(300_000))
    store([page("Zorp nation", locations=area(300_000)), page("Zorp town", metres=20_000), warning])
    assert found("zorp") == found("nearest zorp") == ["Zorp gale", "Zorp town", "Zorp nation"]
    assert found("zorp", radius=1_000) == ["Zorp gale"]
    assert "Zorp nation" in found("zorp", near=away(250_000), radius=100_000)


def test_places_come_before_what_is_written_about_them():
    articles = [page(f"Cafe {number}: the best cafe", "cafe " * 5) for number in range(30)]
    towns = [page("Cagliari", "Cagliari"), page("Ekberg closes")]
    store([*articles, *towns, place("Ekberg", 9_000, "amenity/cafe")])
    assert found("cafe")[:2] == ["Ekberg", "Cafe 0: the best cafe"]
    assert found("kahvila OR cafe")[0] == found("ekberg")[0] == "Ekberg"
    first, *others = search(Request(text="Cagliari", near=HERE, at=NOW), Viewer.ANONYMOUS).results
    assert first.match.entry.record.kind == "locality"
    assert "page" in [each.match.entry.record.kind for each in others]


def test_an_article_with_the_words_does_not_stop_the_search_for_a_place():
    hotel = place("Regina", 0, "tourism/hotel", locations=(Location(*CAGLIARI),))
    store([hotel, place("Stockmann"), page("Travels", "A hotel in Cagliari, and then the stokmann sale.")])
    assert found("hotel Cagliari")[0] == "Regina"
    assert found("stokmann") == ["Stockmann", "Travels"]


def test_a_topic_is_asked_for_by_its_name_and_not_by_one_of_its_words():
    store([page("M 5.1, Crete", topics=["earthquake"]), page("Tennis final", topics=["sport"])])
    assert found("earthquakes") == found("terremoto", kinds=TEXTS) == ["M 5.1, Crete"]
    assert found("football", kinds=TEXTS) == found('"earthquakes"') == []
    assert found("news -sport") == ["M 5.1, Crete"]
    assert "volcano" in search(Request(text="earthquakes", at=NOW), Viewer.ANONYMOUS).understanding.related


def test_concerts_this_weekend():
    store(
        [
            event("Sibelius 5", in_days=2, topics=["music"]),
            event("Next concert", in_days=9),
            event("Flea market", in_days=2),
            page("Album review", topics=["music"]),
        ]
    )
    assert found("concerts this weekend") == ["Sibelius 5"]


def test_events_are_listed_by_what_is_on_or_coming():
    running = event("Running", in_days=-40, hours=2_000)
    store([event("Later", in_days=20), event("Over", in_days=-1), running, event("Soon", in_days=0.1)])
    assert found("", kinds=frozenset({"event"})) == found("events") == ["Soon", "Running", "Later"]


def test_news_and_podcasts_are_conditions():
    episode = page("Apple's new laptop", feed=Feed(podcast=True), metres=None)
    kiosk = place("News", 0, "shop/newsagent")
    store([page("Apple harvest"), episode, page("Apple Weekly", kind="feed", days=3), kiosk, event("Apple fair")])
    assert found("podcasts about apple") == ["Apple's new laptop"]
    assert found("news near me") == found("news") == ["Apple harvest", "Apple's new laptop"]
    assert found("feeds about apples") == ["Apple Weekly"]


def test_a_need_is_met_by_a_text_with_its_word():
    store([event("Vegan zorp"), event("Grilled zorp")])
    assert found("vegan zorp this week") == ["Vegan zorp"]


def test_a_long_question_needs_only_its_telling_words_and_a_short_one_all():
    store([page("Harbour bridge repairs begin"), page("Harbour cruise"), page("Repairs to the old bridge")])
    assert found("when will the repairs of the harbour bridge finally end") == [
        "Harbour bridge repairs begin",
        "Repairs to the old bridge",
    ]
    assert found("harbour zorp") == []


def test_titles_are_completed_and_corrected():
    store([page("Kalasatama tower approved")])
    assert found("kalasa", unfinished=True)[0] == found("kalasatma tower")[0] == "Kalasatama tower approved"


def test_the_best_by_words_is_found_among_many_that_are_newer_and_nearer():
    passing = [page(f"Story {number}", "zorp " + "filler " * 60) for number in range(100)]
    store([*passing, page("Zorp", "zorp zorp", 9_000, days=2)])
    assert found("zorp")[0] == "Zorp"


@pytest.mark.parametrize("text", ["zorp", "cafe", "", "latest zorp", "nearest zorp", "news", "zorp this month"])
def test_pages_of_results_hold_every_match_once(text, monkeypatch):
    monkeypatch.setattr(text_shortlist, "SORTED_AT_ONCE", 30)
    chance = random.Random(1)
    items = [
        page(f"Zorp {number}", "cafe", chance.choice([None, 10, 5_000, 700_000]), chance.randrange(9))
        for number in range(110)
    ]
    items += [page("Zorp wide", "cafe", locations=area(200_000)), event("Zorp cafe", feed=None, severity="minor")]
    places = [place(f"Zorp bar {number}", 50 * number, "amenity/cafe") for number in range(20)]
    store(items + places)
    shown = [each.match.entry.record.name for each in every_page(Request(text=text, near=HERE, at=NOW, limit=25))]
    expected = items if text in ("latest zorp", "news") else items + places
    assert sorted(shown) == sorted(each.name for each in expected)


def test_a_new_text_between_two_pages_repeats_no_result():
    old = [page(f"Zorp blick {number}", "blick " * number) for number in range(6)]
    store(old)
    first = search(Request(text="zorp blick", at=NOW, limit=3), Viewer.ANONYMOUS)
    store([page(f"Other {number}", "zorp " * 90, published=NOW - timedelta(hours=1)) for number in range(9)], "more")
    second = search(Request(text="zorp blick", limit=3, cursor=first.cursor), Viewer.ANONYMOUS)
    assert len({each.match.entry.id for each in first.results + second.results}) == 6


def test_an_incident_that_is_still_listed_is_as_old_as_its_last_report():
    def incident(name, began, reported):
        return event(name, in_days=-began, days=reported, ends=None, feed=Feed("warnings"))

    store([incident("Zorp quake", 20, 20), incident("Zorp fire", 25, 0)])
    assert found("zorp") == found("zorp now") == ["Zorp fire", "Zorp quake"]
    assert found("zorp this week") == ["Zorp fire"]


def test_a_text_is_found_by_the_usual_name_of_what_it_mentions():
    store([page("Wiesn in München", mentions=("Munich",), language="de")])
    assert found('"Munich"', kinds=TEXTS) == ["Wiesn in München"]


def test_a_time_spares_reading_what_lies_outside_it(monkeypatch):
    store([page("Zorp fresh"), *(page(f"Zorp {n}", days=20 + n) for n in range(9)), event("Zorp fair", in_days=60)])
    read, entries = [], reading.entries
    monkeypatch.setattr(reading, "entries", lambda ids: read.extend(ids) or entries(ids))
    assert found("zorp this week") == ["Zorp fresh"]
    assert len(set(read)) == 1


def test_a_day_is_that_of_the_text_s_own_time_zone():
    store([page("Zorp", days=0.6, time_zone="Pacific/Kiritimati"), page("Zorp two", days=0.6, time_zone="Asia/Tokyo")])
    assert (found("zorp yesterday"), found("zorp today")) == (["Zorp"], ["Zorp two"])


def test_an_event_is_found_by_its_kind_of_place():
    store([place("Zorp", 0, "amenity/pharmacy", kind="event")])
    assert found("apteekki") == found("pharmacy") == ["Zorp"]


@pytest.mark.parametrize("text", ["floods near Cagliari", "floods in Cagliari"])
def test_an_article_elsewhere_with_the_towns_name_does_not_undo_the_reference(text):
    local = page("Strade allagate", topics=["flood"], locations=(Location(*away(1_000, start=CAGLIARI), 2_000),))
    store([local, page("Floods in the north", "Volunteers from near Cagliari help in the floods.", topics=["flood"])])
    assert found(text) == ["Strade allagate"]
