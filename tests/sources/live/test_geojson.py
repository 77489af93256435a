import pytest

from server.sources import defining, running
from tests.support.people import circle
from tests.support.status import found, names_found
from tests.support.worlds import away

pytestmark = pytest.mark.usefixtures("catalogue")


def publish(publisher, *properties):
    features = [
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": away(200 * number)}, "properties": each}
        for number, each in enumerate(properties)
    ]
    publisher.put("/list.json", {"type": "FeatureCollection", "features": features})


def add(publisher, **wishes):
    defining.add(f"{publisher.url}/list.json", "list", defining.Wishes(visibility="public", **wishes))
    return running.run("list")


def test_properties_become_status_and_change_no_record(publisher, owner):
    publish(publisher, {"name": "P1", "free_spaces": 0, "updated": "at ten"}, {"name": "P2", "free_spaces": 8})
    owner.subscribe("match", q="parking with free spaces", **circle(1_000))
    add(publisher)
    assert (names_found("parking with free spaces"), owner.new()) == (["P2"], [])
    publish(publisher, {"name": "P1", "free_spaces": 3, "updated": "later"}, {"name": "P2", "free_spaces": None})
    assert running.run("list").outcome["unchanged"] == 2
    assert [each["status"] for each in found("parking with free spaces")] == [{"free_spaces": 3, "updated": "later"}]
    assert owner.new("title") == ["P1"]


def test_a_list_that_has_not_changed_still_holds_and_an_empty_one_is_all_clear(publisher, clock):
    publish(publisher, {"id": 7, "name": "Alepa", "shop": "supermarket", "wheelchair": "yes", "oat_milk": True})
    add(publisher, live=True, interval=600)
    clock(1_700)
    running.run("list")
    clock(1_700)
    (result,) = found("wheelchair accessible supermarket with oat milk")
    assert result["status"] == {"oat_milk": True}
    publish(publisher)
    assert running.run("list").outcome["removed"] == 1


def test_a_plain_file_of_places_is_not_polled(publisher):
    publish(publisher, {"name": "P1", "spaces": 300})
    assert add(publisher).source.type == "file"
