import json
from datetime import UTC, datetime

import pytest

from server.sources.extraction.extractor import Extractor, merged
from server.sources.feeds.choices import Home, home_of
from server.sources.markup import parse_html
from server.sources.options import Options
from tests.support.worlds import store

ADDRESS = {"streetAddress": "Marienplatz 8", "postalCode": "80331", "addressLocality": "München"}
CONCERT = {"@type": "MusicEvent", "name": "Brass Night", "startDate": "2099-07-01T20:00"}


def json_ld(*things):
    return "".join(f'<script type="application/ld+json">{json.dumps(each)}</script>' for each in things)


def spans(attribute, names):
    return " ".join(
        f'<span {attribute}="{name}">{text}</span>' for name, text in zip(names, ADDRESS.values(), strict=True)
    )


SYNTAXES = {
    "JSON-LD": json_ld(
        {"@graph": [{"@type": "Bakery", "name": "Zöttl", "address": {"@id": "#a"}}, {"@id": "#a", **ADDRESS}]}
    ),
    "microdata": '<div itemscope itemtype="https://schema.org/Bakery"><i itemprop="name">Zöttl</i>'
    f'<p itemprop="address" itemscope itemtype="https://schema.org/PostalAddress">'
    f"{spans('itemprop', ADDRESS)}</p></div>",
    "RDFa": '<div vocab="https://schema.org/" typeof="Bakery"><i property="name">Zöttl</i>'
    f'<p property="address" typeof="PostalAddress">{spans("property", ADDRESS)}</p></div>',
    "microformats 1": '<div class="vcard"><i class="fn org">Zöttl</i> <i class="category">bakery</i>'
    f'<p class="adr">{spans("class", ("street-address", "postal-code", "locality"))}</p></div>',
    "microformats 2": '<div class="h-card"><i class="p-name">Zöttl</i> <i class="p-category">bakery</i>'
    f'<p class="p-adr h-adr">{spans("class", ("p-street-address", "p-postal-code", "p-locality"))}</p></div>',
}


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_every_syntax_gives_the_same_place(read, syntax):
    [place] = read(SYNTAXES[syntax])
    assert (place.name, place.categories[0], place.tags["found_by"]) == ("Zöttl", "shop/bakery", syntax.split()[0])
    assert (place.tags["address"], place.tags["geocoded"]) == ("Marienplatz 8, 80331 München", "town")
    assert place.source_id == read(SYNTAXES["JSON-LD"])[0].source_id


def test_open_graph_gives_a_place_but_an_article_with_a_position_is_none(read):
    stated = {"og:title": "Zöttl", "place:location:latitude": "48.137", "place:location:longitude": "11.575"}
    head = "".join(f'<meta property="{name}" content="{value}">' for name, value in stated.items())
    [place] = read("", head=head + '<meta property="og:type" content="place">')
    assert (place.name, place.locations[0].lat, place.locations[0].precision) == ("Zöttl", 48.137, 0)
    assert read("", head=head + '<meta property="og:type" content="article">') == []


def test_stated_coordinates_count_unless_they_are_far_from_the_town(read):
    def located(lat, lon):
        [place] = read(
            json_ld({"@type": "Store", "name": "A", "address": ADDRESS, "geo": {"latitude": lat, "longitude": lon}})
        )
        return round(place.locations[0].lat), place.tags.get("geocoded"), "doubt" in place.tags

    assert located("48,137", "11,575") == (48, None, False)
    assert located(11.575, 48.137) == (48, "town", True)
    assert located(0, 0) == located("north", 999) == (48, "town", False)


def test_opening_hours_are_put_in_the_syntax_that_search_evaluates(read):
    hours = {"dayOfWeek": ["https://schema.org/Monday", "Tuesday"], "opens": "9:00:00", "closes": "17:30"}
    [place] = read(json_ld({"@type": "Library", "name": "A", "address": ADDRESS, "openingHoursSpecification": hours}))
    assert (place.tags["opening_hours"], place.time_zone) == ("Mo,Tu 09:00-17:30", "Europe/Berlin")


def test_an_event_is_at_its_venue_in_that_time_zone_and_the_venue_is_a_place(read):
    venue = {"@type": "Place", "name": "Rathaus", "address": ADDRESS}
    place, event = read(json_ld({**CONCERT, "duration": "PT2H", "location": venue}))
    assert (place.name, event.kind, event.locations) == ("Rathaus", "event", place.locations)
    assert (event.starts, event.ends) == (datetime(2099, 7, 1, 18, tzinfo=UTC), datetime(2099, 7, 1, 20, tzinfo=UTC))


def test_an_event_without_a_venue_is_at_home_unless_it_is_online(read):
    home, online = home_of(Options(home="Munich")), {"@type": "VirtualLocation", "url": "https://example.org/live"}
    [there], [nowhere] = (read(json_ld(CONCERT | each), home=home) for each in ({}, {"location": online}))
    assert (there.address.country_code, nowhere.locations) == ("DE", ())


def test_a_meeting_by_video_is_not_where_its_dial_in_numbers_are(read):
    text = "Dial by your location: +1 312 626 6799 US (Chicago), +1 646 558 8656 US (New York)"
    for venue in ("Online", {"@type": "Place", "name": "Zoom", "address": {"@type": "PostalAddress"}}):
        [event] = read(json_ld(CONCERT | {"location": venue, "description": text}))
        assert (event.locations, event.address.town) == ((), "")


def test_an_event_in_microformats_lasts_through_its_last_day(read):
    days = '<abbr class="dtstart" title="2099-07-01">1</abbr> <abbr class="dtend" title="2099-07-03">3 July</abbr>'
    [event] = read(f'<div class="vevent"><b class="summary">Fair</b>{days}<i class="location">Reykjavik</i></div>')
    assert (event.name, event.starts.day, event.ends.day, event.address.country_code) == ("Fair", 1, 4, "IS")


def test_an_event_in_a_calendar_and_on_its_own_page_is_one(read):
    listed = read(json_ld(CONCERT, {**CONCERT, "startDate": "2099-07-02T20:00"}))
    [own] = read(json_ld(CONCERT), "https://example.org/brass")
    assert [each.source_id == own.source_id for each in listed] == [True, False]
    assert merged([listed[0], own]).url == "https://example.org/brass"


def test_a_cancelled_event_ended_when_that_was_first_seen(read):
    page = json_ld({**CONCERT, "eventStatus": "https://schema.org/EventCancelled"})
    [event] = read(page)
    store([event], "town")
    assert event.cancelled and event.ends <= datetime.now(UTC)
    assert read(page) == [event]


def test_people_and_broken_markup_are_left_out_and_harm_nothing_else(read):
    odd = [None, 5, [[{}]], {"@id": []}, {"@type": {}, "address": {"address": {"@value": []}}}, "javascript:alert(1)"]
    names = ("@type", "name", "address", "geo", "location", "startDate", "url", "openingHoursSpecification")
    broken = [{"@type": "Event", name: value, "latitude": value} for name in names for value in odd]
    person = {"@type": "Person", "name": "Private", "address": ADDRESS | {"streetAddress": "Tal 1"}}
    unread = '<script type="application/ld+json">{"address": </script>'
    found = read(unread + json_ld(person, *broken, {**CONCERT, "url": odd[-1]}) + SYNTAXES["JSON-LD"])
    assert {(each.name, each.url) for each in found} == {
        (name, "https://example.org/page") for name in ("Zöttl", "Brass Night")
    }


def test_markup_that_would_stall_its_parser_is_left_to_the_patterns(read):
    nested = "<div itemscope itemprop=address>" * 100 + "<i></i>" * 1_000
    [place] = read(SYNTAXES["microdata"] + nested)
    assert (place.address.street, place.tags["found_by"]) == ("Marienplatz 8", "pattern")


def test_saved_pages(site, samples):
    def records(name):
        root = parse_html((samples / "pages/schema-org" / f"{name}.html").read_text(errors="replace"))
        return Extractor(site, Home()).records(root, "https://example.org/", "en")

    assert [(each.name, each.address.street) for each in records("yelp-gary-danko")] == [
        ("Gary Danko", "800 N Point St")
    ]
    assert [each.address.postcode for each in records("londis-opengraph")] == ["B92 7HS"]
    venue, concert = records("songkick-tovestyrke")
    assert (venue.name, concert.name) == ("Hoxton Square Bar & Kitchen", "Tove Styrke")
    assert concert.starts == datetime(2017, 6, 12, 19, tzinfo=UTC)
