import gzip
import json
from datetime import UTC, datetime

import pytest

from server.common.errors import Refusal
from server.sources.feeds import reading
from server.sources.feeds.dialects import dialect_of
from server.sources.feeds.readers.dates import instant
from tests.support.feeds import CAGLIARI, SASSARI, alert, around, calendar, info, item, rss


def read(content, url="https://example.org/feed"):
    return reading.read((content if isinstance(content, str) else json.dumps(content)).encode(), url)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def where(gml):
    return f"<georss:where>{gml}</georss:where>"


RING = "<gml:LinearRing><gml:posList>{}</gml:posList></gml:LinearRing>"


@pytest.mark.parametrize(
    ("stated", "kind", "bounds"),
    [
        ("<georss:point>60 25</georss:point>", "Point", (25, 60, 25, 60)),
        ("<georss:point>60,5 25,5</georss:point>", "Point", (25.5, 60.5, 25.5, 60.5)),
        ("<georss:line>60,25 61,26</georss:line>", "LineString", (25, 60, 26, 61)),
        ("<georss:polygon>60 25 61 25 61 26</georss:polygon>", "Polygon", (25, 60, 26, 61)),
        ("<georss:box>60 25 61 26</georss:box>", "Polygon", (25, 60, 26, 61)),
        ("<georss:box>10 170 11 -170</georss:box>", "MultiPolygon", (-180, 10, 180, 11)),
        ("<georss:circle>0 25 11100</georss:circle>", "Polygon", (24.9, -0.1, 25.1, 0.1)),
        ("<geo:lat>60</geo:lat><geo:long>25</geo:long>", "Point", (25, 60, 25, 60)),
        ("<geo:Point><geo:lat>60</geo:lat><geo:lon>25</geo:lon></geo:Point>", "Point", (25, 60, 25, 60)),
        *(
            (where(f'<gml:Point srsName="{system}"><gml:pos>{position}</gml:pos></gml:Point>'), "Point", (27, 0, 27, 0))
            for system, position in [
                ("http://www.opengis.net/def/crs/EPSG/0/4326", "0 27 12"),
                ("urn:ogc:def:crs:OGC:1.3:CRS84", "27 0"),
                ("EPSG:32635", "500000 0"),
            ]
        ),
        (
            where(f"<gml:Polygon><gml:exterior>{RING.format('1 1 1 5 5 5 1 1')}</gml:exterior></gml:Polygon>"),
            "Polygon",
            (1, 1, 5, 5),
        ),
    ],
)
def test_georss(stated, kind, bounds):
    document = read(rss(item("One", stated)))
    ((location,),) = [each.locations for each in document.items]
    assert (location.geometry.geom_type, location.geometry.bounds) == (kind, pytest.approx(bounds, abs=0.01))
    assert document.locations == ()


@pytest.mark.parametrize("point", ["95 25", "north", "nan nan", "60", "0 0", ""])
def test_senseless_coordinates_cost_no_item(point):
    bad, good = (f"<georss:point>{each}</georss:point>" for each in (point, "60 25"))
    assert [len(each.locations) for each in read(rss(item("Bad", bad), item("Good", good))).items] == [0, 1]


def test_broken_markup_costs_neither_text_nor_other_items():
    broken = item("Fish & chips&nbsp;< 5 €\x0b", "<description>One<br>two</description>", guid="1")
    document = read("\n<br /><b>Warning</b>: oops\n" + rss(broken, item("Next", "<georss:point>60 25</georss:point>")))
    assert [(each.title, each.text, len(each.locations)) for each in document.items] == [
        ("Fish & chips < 5 €", "One\ntwo", 0),
        ("Next", "", 1),
    ]


def test_a_stray_end_tag_costs_no_item():
    document = read(rss(item("First"), item("Second"), more="<image>88</width></image>"))
    assert [each.title for each in document.items] == ["First", "Second"]


def test_spaces_at_the_ends_of_a_calendars_lines():
    (event,) = read(calendar("UID:a\nDTSTART:20200101T090000Z").replace("\n", "  \r\n")).items
    assert event.starts == utc(2020, 1, 1, 9)


def test_text_is_plain_and_links_lead_to_the_web():
    markup = "<description><![CDATA[<p>A <b>bold</b>\nmove</p><script>x()</script><p>1 &lt; 2</p>]]></description>"
    first, second = read(rss(item("A", f"{markup}<link>javascript:x()</link>"), item("B", "<link>/b</link>"))).items
    assert (first.text, first.url, second.url) == ("A bold move\n1 < 2", "", "https://example.org/b")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "koi8-r"])
def test_encodings(encoding):
    text = rss(item("Паводок")).replace("?>", f' encoding="{encoding.removesuffix("-sig")}"?>', 1)
    assert reading.read(gzip.compress(text.encode(encoding))).items[0].title == "Паводок"


@pytest.mark.parametrize(
    "written",
    ["Tue, 03 Mar 2020 07:00:00 EST", "2020-03-03T13:00:00+01:00", "3 March 2020 2:00 pm GMT+2", 1583236800000],
)
def test_dates(written):
    assert instant(written) == utc(2020, 3, 3, 12)


@pytest.mark.parametrize("written", ["soon", "12", "0000-00-00", "2020-03-03 12:00 +99:00", None])
def test_what_is_no_date(written):
    assert instant(written) is None


def test_json_feed_with_a_bad_item():
    good = {"id": 7, "content_html": "<p>Hi</p>", "_geo": {"type": "Point", "coordinates": [25, 60]}}
    document = read({"version": "https://jsonfeed.org/version/1.1", "items": [None, good]})
    assert [(each.id, each.text, each.locations[0].lon) for each in document.items] == [("7", "Hi", 25)]
    assert len(document.faults) == 1


def test_a_warning_keeps_every_block_of_its_first_language():
    blocks = [
        info(around(centre), severity, headline, language)
        for language, headline in (("it-IT", "Alluvione"), ("en-GB", "Flood"))
        for centre, severity in ((CAGLIARI, "Severe"), (SASSARI, "Minor"))
    ]
    (message,) = read(alert("a", *blocks)).messages
    assert [(each.title, each.translations, each.severity) for each in message.blocks] == [
        ("Alluvione", ("Flood",), "severe"),
        ("Alluvione", ("Flood",), "minor"),
    ]
    assert message.blocks[0].areas[0].shapes[0].box.radius == pytest.approx(5_000 * 2**0.5, rel=0.05)


@pytest.mark.parametrize("fields", [{"status": "Test"}, {"status": "Exercise"}, {"scope": "Private"}, {"kind": "Ack"}])
def test_only_actual_public_warnings_count(fields):
    document = read(alert("a", info(), **fields))
    assert (document.messages, len(document.faults)) == ([], 1)


def test_recurrence_with_exceptions_across_a_change_of_clocks():
    zone = "TZID=Europe/Rome"
    document = read(
        calendar(
            f"UID:m\nSUMMARY:Market\nDTSTART;{zone}:20200321T090000\nDURATION:PT3H\nRRULE:FREQ=WEEKLY;COUNT=4\n"
            f"EXDATE;{zone}:20200328T090000",
            f"UID:m\nSUMMARY:Late market\nRECURRENCE-ID;{zone}:20200411T090000\nDTSTART;{zone}:20200412T100000",
            "UID:b\nSUMMARY:Broken\nDTSTART:never",
            "UID:s\nSUMMARY:Tick\nDTSTART:20200101T000000Z\nRRULE:FREQ=SECONDLY",
            "UID:p\nSUMMARY:Dentist\nCLASS:PRIVATE\nDTSTART:20200101T000000Z",
        )
    )
    assert sorted((each.starts, each.title, each.id) for each in document.items) == [
        (utc(2020, 3, 21, 8), "Market", "m/20200321T0800"),
        (utc(2020, 4, 4, 7), "Market", "m/20200404T0700"),
        (utc(2020, 4, 12, 8), "Late market", "m/20200411T0700"),
    ]
    assert len(document.faults) == 3


def test_a_programme_lasts_until_the_next_on_its_channel():
    programmes = "".join(
        f'<programme start="{start}" channel="{channel}"><title>{title}</title></programme>'
        for start, channel, title in [
            ("20260301200000 +0100", "1", "News"),
            ("202603011915", "2", "Quiz"),
            ("20260301203000 +0100", "1", "Film"),
            ("soon", "1", "Bad"),
        ]
    )
    channel = '<channel id="1"><display-name>One</display-name></channel>'
    news, quiz, _ = read(f'<!DOCTYPE tv SYSTEM "xmltv.dtd"><tv>{channel}{programmes}</tv>').items
    assert (news.starts, news.ends, news.text) == (utc(2026, 3, 1, 19), utc(2026, 3, 1, 19, 30), "One")
    assert (quiz.starts, quiz.ends) == (utc(2026, 3, 1, 19, 15), None)


@pytest.mark.parametrize(
    ("properties", "dialect"),
    [
        ({"mag": 2.1, "time": 1397474865000}, "incidents"),
        ({"IncidentName": "Oak", "FireDiscoveryDateTime": 1397474865000}, "incidents"),
        ({"name": "School", "start_date": "1904", "type": "primary"}, None),
        ({"name": "P1", "free_spaces": 3, "time": "2020-01-01"}, None),
    ],
)
def test_incidents_are_told_from_places(properties, dialect):
    assert dialect_of(json.dumps({"features": [{"properties": properties}]}).encode()) == dialect


@pytest.mark.parametrize("content", ["", "Hello", "<html><p>Oops", '{"error": 1}', '{"items": [', alert("a")[:-20]])
def test_what_is_no_feed_is_refused(content):
    with pytest.raises(Refusal):
        read(content)
