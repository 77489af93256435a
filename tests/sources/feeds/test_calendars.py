from datetime import UTC, datetime, timedelta

import pytest

from tests.support.feeds import CAGLIARI, Followed, calendar
from tests.support.people import circle

pytestmark = pytest.mark.usefixtures("catalogue")

FIRST = datetime.now(UTC) + timedelta(days=9)
SECOND = FIRST + timedelta(days=7)


def event(*lines, title="Choir", day=FIRST, at="1900"):
    return "\n".join([f"UID:{title}", f"SUMMARY:{title}", f"DTSTART:{day:%Y%m%d}T{at}00", *lines])


def said(day):
    return f"{day:%a} {day.day} {day:%b}"


@pytest.fixture
def told(publisher, owner):
    feed = Followed(publisher, home="Cagliari")
    owner.subscribe("match", **circle(5_000, CAGLIARI))

    def after(*events):
        feed.says(calendar(*events))
        return [f"{each['title']}. {each['text']}" for each in owner.new_alerts()]

    return after


@pytest.mark.parametrize(
    "rule", ["RRULE:FREQ=WEEKLY", pytest.param("RRULE:FREQ=DAILY;COUNT=210", marks=pytest.mark.slow)]
)
def test_a_series_is_one_alert_for_each_change(told, rule):
    def text(hour):
        return f"Choir. Cagliari, Italy. {said(FIRST)} {hour}:00, and other dates. From feed."

    assert told(event(rule)) == [text(19)]
    assert told(event(rule, "DESCRIPTION:Bring a pencil")) == []
    assert told(event(rule, at="2000")) == [f"Changed: {text(20)}"]
    assert told(event(rule)) == [f"Changed: {text(19)}"]
    assert told(event(rule, "STATUS:CANCELLED")) == [f"Cancelled: {text(19)}"]


def test_one_date_of_a_series_is_moved_or_cancelled_by_itself(told):
    series, second = event("RRULE:FREQ=WEEKLY;COUNT=3"), f"RECURRENCE-ID:{SECOND:%Y%m%d}T190000"
    told(series)
    text = f"Choir. Cagliari, Italy. {said(SECOND)} 20:00. From feed."
    assert told(series, event(second, day=SECOND, at="2000")) == [f"Changed: {text}"]
    assert told(series, event(second, "STATUS:CANCELLED", day=SECOND, at="2000")) == [f"Cancelled: {text}"]


def test_an_alert_names_a_venue_but_never_coordinates(told):
    texts = told(event("LOCATION:Room 2", title="A"), event("LOCATION:39.231 9.119", "GEO:39.231;9.119", title="B"))
    assert [text.partition(", Italy")[0] for text in sorted(texts)] == ["A. Room 2, Cagliari", "B. Cagliari"]


def test_neither_a_room_nor_a_subject_takes_an_event_from_home(publisher):
    venues = ["Halle 14", "Spinnerei\\, Halle B", "Raum Berlin", "Marktplatz 1\\, Dresden"]
    events = [event(f"LOCATION:{venue}", title=f"Lesung {number}") for number, venue in enumerate(venues)]
    feed = Followed(publisher, home="Leipzig")
    feed.says(calendar(*events, event(title="Vortrag: Reise nach Lissabon")))
    assert {each.name: each.address.town for each in feed.items if each.address.town != "Leipzig"} == {
        "Lesung 3": "Dresden"
    }


def test_an_events_own_categories_count_towards_its_topics(publisher):
    feed, text = (
        Followed(publisher),
        "DESCRIPTION:Der Eintritt ist frei und die Türen öffnen eine Stunde vor dem Beginn",
    )
    feed.says(calendar(event("CATEGORIES:Concert", text, title="Die Neunte")))
    assert "topic/music" in feed.items[0].categories
