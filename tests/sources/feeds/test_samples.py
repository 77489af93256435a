"""Real feeds, served over local HTTP. Their links lead to other sites, so none is followed."""

import pytest

from server.catalog.models import Source
from server.geo.box import Point
from server.sources import running
from server.sources.removal import remove
from tests.support.feeds import Followed
from tests.support.people import Caller

pytestmark = [pytest.mark.samples, pytest.mark.slow, pytest.mark.usefixtures("catalogue")]

# Counted in the files themselves.
GENERAL = {
    "489.rss": 10,
    "4fsodonline.atom": 25,
    "DaringFireball.atom": 48,
    "DaringFireball.json": 48,
    "EMarley.rss": 10,
    "KatieFloyd.rss": 20,
    "OneFootTsunami.atom": 25,
    "aktuality.rss": 30,
    "allthis.atom": 12,
    "atp.rss": 100,
    "bio.rdf": 30,
    "donthitsave.xml": 10,
    "expertopinionent.atom": 43,
    "inessential.json": 20,
    "kc0011.rss": 20,
    "livemint.xml": 25,
    "macworld.rss": 30,
    "manton.rss": 10,
    "monkeydom.rss": 13,
    "natasha.xml": 10,
    "phpxml.rss": 20,
    "pxlnv.json": 20,
    "rubenerd.rss": 10,
    "scriptingNews.rss": 50,
    "theomnishow.rss": 4,
}
LANGUAGES = {"aktuality.rss": "sk", "kc0011.rss": "zh", "phpxml.rss": "nl"}
PODCASTS = {"atp.rss", "expertopinionent.atom", "theomnishow.rss"}
# How many items, of which kind, and a latitude and longitude that one of them is at or covers.
LOCATED = {
    "cap/amber.atom": (1, "event", 38.9, -77.03),
    "cap/australia.cap": (2, "event", -35.3, 147.1),
    "cap/canada.cap": (1, "event", 42.2, -82.9),
    "cap/canada_signed.cap": (1, "event", 55.1, -105.3),
    "cap/earthquake-iso8859-1.cap": (1, "event", 12.747, -88.783),
    "cap/earthquake.cap": (1, "event", -16.053, -173.274),
    "cap/earthquake_index.atom": (1, "page", -16.0529, -173.2739),
    "cap/meteoalarm_de.json": (3, "event", 48.9, 9.19),
    "cap/nws-alerts_active_zone.json": (1, "event", 45.52, -122.68),
    "cap/nws-alerts_active_zone_second.json": (2, "event", 45.52, -122.68),
    "cap/ny_index.rss": (2, "page", 43.05, -76.15),
    "cap/wcatwc-warning.cap": (1, "event", 53.89, -166.54),
    "cap/weather.atom": (1, "event", 46.6, -112.03),
    "cap/weather.cap": (1, "event", 46.6, -112.03),
    "cap/weather_index.atom": (2, "event", 41.31, -72.92),
    "geojson/nsw-rfs-20200319.json": (12, "event", -33.412, 148.928),
    "geojson/usgs-all_day.geojson": (146, "event", 35.5448, -120.7958),
    "ical/det_board_of_education.ics": (33, "event", 42.331, -83.046),
    "ical/issue_53_description_parsed_properly.ics": (1, "event", 38.9, -77.01),
}


@pytest.fixture
def read(samples, publisher):
    def read_twice(path):
        feed = Followed(publisher, path.rpartition("/")[2])
        report = feed.says((samples / "feeds" / path).read_bytes())
        assert (feed.source.type, report.skipped["that could not be read"]) == ("feed", 0)
        first = feed.items
        assert running.run(feed.name, force=True).outcome["changed"] == 0
        assert feed.items == first
        return feed

    return read_twice


@pytest.mark.parametrize("name", GENERAL)
def test_general_feeds(read, name):
    items = read(f"general/{name}").items
    assert len(items) == GENERAL[name]
    assert all(each.name and each.url and each.published and "\ufffd" not in each.name for each in items)
    assert {(each.language, each.feed.podcast) for each in items} == {(LANGUAGES.get(name, "en"), name in PODCASTS)}


@pytest.mark.parametrize("path", LOCATED)
def test_located_items(read, path):
    (count, kind, lat, lon), items = LOCATED[path], read(path).items
    assert [each.kind for each in items] == [kind] * count
    assert min(spot.distance_from(Point(lon, lat)) for each in items for spot in each.locations) < 200


def test_georss(read, samples):
    paths = [path.relative_to(samples / "feeds") for path in (samples / "feeds/georss").rglob("*.*")]
    stated = {
        path: [each for each in read(str(path)).items if each.tags.get("located_by") == "coordinates"] for path in paths
    }
    assert sum(len(items) for path, items in stated.items() if "synthetic" not in path.parts) == 354
    assert [len(items) for path, items in stated.items() if "synthetic" in path.parts] == [6, 6, 6]


def test_calendars(read):
    assert len(read("ical/chi_low_income_housing_trust_fund.ics").items) == 30
    assert read("ical/fablab_cottbus.ics").items[0].time_zone == "Europe/Berlin"
    events = read("ical/machbar_16_feb_2019.ics").items
    assert {each.address.town for each in events if f"{each.starts:%Y-%m}" == "2019-02"} == {"Potsdam"}


def test_an_empty_index_is_all_clear(read):
    assert read("cap/empty_weather_index.atom").items == []


def test_an_expired_warning_is_found_at_its_own_time(read):
    read("cap/weather.cap")
    search = "search?q=flood&lat=46.6&lon=-112.03&radius=1000&kind=event"
    assert [len(Caller().get(search + at)["features"]) for at in ("", "&at=2010-08-30T12:00:00Z")] == [0, 1]


def test_fires_that_leave_the_list_end(read, samples):
    feed = read("geojson/nsw-rfs-20200305T0950Z.json")
    later = (samples / "feeds/geojson/nsw-rfs-20200305T1110Z.json").read_text()
    feed.says(later)
    ended = {each.source_id for each in feed.items if each.ends}
    assert (
        ended == {each.source_id for each in feed.items if each.tags["guid"].rpartition("/")[2] not in later} != set()
    )


@pytest.mark.parametrize("name", ["Subs.opml", "SubsNoTitleAttributes.opml"])
def test_opml(read, name):
    read(f"opml/{name}")
    assert Source.objects.exclude(found_by=None).count() == 207
    remove(name)
    assert not Source.objects.exists()
