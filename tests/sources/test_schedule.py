import hashlib
import time

import pytest

from server.catalog.models import Source
from server.common.errors import Refusal
from server.maps.store import version_of
from server.sources import defining, running, schedule, staleness
from server.sources.defining import Wishes
from server.sources.removal import remove
from server.sources.running import run_next_due
from tests.support.tables import cafes, held_by, load, saved
from tests.support.worlds import names, node, osm_file

pytestmark = pytest.mark.usefixtures("catalogue")

HOUR = 3_600


def hourly(publisher, content, path="/cafes.csv", **wishes):
    defining.add(publisher.put(path, content), wishes=Wishes(interval=HOUR, visibility="public", **wishes))
    assert run_next_due()


def state():
    return staleness.state_of(Source.objects.get())


def titles(person):
    return [alert["title"] for alert in person.get("alerts")["results"]]


def test_a_source_runs_when_due_and_fetches_only_what_changed(publisher, clock):
    hourly(publisher, cafes(3))
    assert (state(), len(names("cafe")), run_next_due()) == ("ok", 3, False)
    clock(HOUR)
    assert run_next_due()
    publisher.put("/cafes.csv", cafes(4))
    clock(HOUR)
    assert run_next_due()
    assert (publisher.statuses("/cafes.csv"), len(names("cafe"))) == ([200, 304, 200], 4)


def test_the_same_bytes_are_not_read_again_unless_the_options_changed(publisher):
    publisher.with_etags = False
    hourly(publisher, cafes(3))
    assert running.run("cafes").not_modified
    defining.change("cafes", Wishes(options={"category": "library"}))
    assert run_next_due()
    assert len(names("library")) == 3


def test_a_source_on_a_private_host_starts_private(publisher):
    source = load(publisher.put("/api/cafes/download", cafes(1))).source
    assert (source.name, source.visibility, names("", source="cafes")) == ("cafes", "private", [])


def test_a_checksum_is_checked_once(publisher):
    url = publisher.put("/cafes.csv", cafes(2))
    with pytest.raises(Refusal, match="does not match"):
        load(url, checksum="0" * 64)
    load(url, checksum=hashlib.sha256(cafes(2).encode()).hexdigest())
    publisher.put("/cafes.csv", cafes(3))
    assert running.run("cafes").outcome["added"] == 1


def test_failures_back_off_keep_the_data_and_alert_operators_once(publisher, clock, person):
    operator, member = person("operator", admin=True), person("member")
    hourly(publisher, cafes(3))
    publisher.files["/cafes.csv"] = (500, {})
    waits = []
    for _ in range(9):
        clock(Source.objects.get().due - time.time())
        assert run_next_due()
        staleness.report_stale_sources()
        waits.append((round((Source.objects.get().due - time.time()) / 60), len(titles(operator))))
    assert waits == [(1, 0), (2, 0), (4, 0), (8, 0), (16, 0), (32, 0), (64, 0), (128, 1), (256, 1)]
    assert (titles(operator), titles(member)) == (['The source "cafes" is stale'], [])
    assert (state(), len(names("cafe"))) == ("stale", 3)
    assert "status 500" in Source.objects.get().error
    publisher.put("/cafes.csv", cafes(3))
    running.run("cafes")
    assert (state(), Source.objects.get().error) == ("ok", "")


def test_retry_after_is_obeyed(publisher):
    hourly(publisher, (503, {"Retry-After": "7200"}))
    assert Source.objects.get().due - Source.objects.get().ran_at >= 7_200


@pytest.mark.parametrize("left", [2, 0])
def test_a_refresh_that_would_remove_most_stops_and_asks(publisher, clock, person, left):
    operator = person("operator", admin=True)
    hourly(publisher, cafes(10))
    publisher.put("/cafes.csv", cafes(left))
    for _ in range(2):
        clock(HOUR)
        assert run_next_due()
    assert (state(), len(names("cafe"))) == ("held", 10)
    assert titles(operator) == ['The source "cafes" is waiting for you']
    assert running.run("cafes", force=True).outcome["removed"] == 10 - left
    assert state() == "ok"


@pytest.mark.parametrize("empty", [cafes(0), '{"type": "FeatureCollection", "features": []}', "[]"])
def test_an_empty_live_list_means_all_clear(publisher, empty):
    hourly(publisher, cafes(10), live=True)
    for broken in ("", "<html>Sorry", '{"error": "busy"}', "Service unavailable", "id,lat,lon\n1,0,0"):
        publisher.put("/cafes.csv", broken)
        with pytest.raises(Refusal):
            running.run("cafes")
    publisher.put("/cafes.csv", empty)
    assert running.run("cafes").outcome["removed"] == 10


def test_a_lease_keeps_others_off_until_it_expires(publisher, clock):
    defining.add(publisher.put("/cafes.csv", cafes(1)))
    assert schedule.claim()
    assert not run_next_due()
    clock(schedule.LEASE_SECONDS + 1)
    assert run_next_due()
    assert len(held_by("cafes")) == 1


def test_a_file_on_this_machine_is_refreshed_only_if_asked(tmp_path, clock):
    load(path := saved(tmp_path / "cafes.csv", cafes(2)))
    saved(path, cafes(3))
    clock(400 * 24 * HOUR)
    assert not run_next_due()
    defining.change("cafes", Wishes(interval=HOUR))
    assert run_next_due()
    assert len(names("cafe")) == 3


def test_a_file_loaded_by_hand_does_not_take_over_a_scheduled_source(publisher, tmp_path):
    hourly(publisher, cafes(3))
    with pytest.raises(Refusal, match="--name"):
        load(saved(tmp_path / "cafes.csv", cafes(1, first=50)))
    assert Source.objects.get().address.startswith(publisher.url)


def test_an_extract_that_is_replaced_by_a_table_leaves_no_map_or_credit(tmp_path):
    extract = load(osm_file(tmp_path / "town.osm", node(1, 0, 0, amenity="cafe", name="A"))).source
    table = load(saved(tmp_path / "cafes.csv", cafes(1)), "town").source
    assert (table.pk, table.type, table.credit, table.licence) == (extract.pk, "file", "", "")
    assert version_of(table.pk) is None


def test_removing_a_source_removes_only_its_own_resources(tmp_path):
    for name in ("stays", "goes"):
        load(saved(tmp_path / f"{name}.csv", cafes(3)))
    before = held_by("stays")
    assert remove("goes") == 3
    assert (held_by("stays"), len(names("cafe"))) == (before, 3)
