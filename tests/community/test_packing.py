import zlib

import pytest
import shapely
from django.test import override_settings

from server.catalog.models import Source
from server.community.copies import packing, parcels
from server.community.copies.parcels import MANIFEST, PARCELS, ManifestWanted, ParcelsWanted
from server.community.models import Packing, Parcel
from server.community.signing import id_of
from server.geo.box import Box
from server.geo.cells import Cell
from server.geo.location import Location
from server.sources import defining
from tests.support.feeds import Followed, alert, info
from tests.support.publishers import Publisher
from tests.support.worlds import HERE, place, store


@pytest.fixture
def asker(peer, monkeypatch):
    monkeypatch.setattr(packing, "REST_FACTOR", 0)
    return peer()


def manifest(asker, node, only_events=False):
    """The first request has the sources packed."""
    wanted = ManifestWanted(node.id, only_events, "")
    asker.ask(MANIFEST, wanted)
    packing.pack_what_has_changed()
    return parcels.opened(node.id, asker.ask(MANIFEST, wanted).signed)


def bodies(asker, labels):
    return {id_of(body): body for body in asker.ask(PARCELS, ParcelsWanted([each.digest for each in labels])).bodies}


def handed_out(asker, labels):
    found = bodies(asker, labels)
    return [item.resource for label in labels for item in parcels.unpack(label, found[label.digest])]


def share(name, visibility="shared"):
    defining.change(name, defining.Wishes(visibility=visibility))


def test_peoples_events_leave_only_once_shared_and_without_their_author(community, asker, person):
    author = person("wilhelmina", official=True)
    author.publish("Street party", key="wilhelminas-party")
    assert manifest(asker, community).shelves == []
    share("events")
    (label,) = manifest(asker, community, only_events=True).labels
    assert [each.record.name for each in handed_out(asker, [label])] == ["Street party"]
    assert b"wilhelmina" not in zlib.decompress(bodies(asker, [label])[label.digest])
    author.call("DELETE", "events/wilhelminas-party")
    assert manifest(asker, community).labels == []
    assert Parcel.objects.count() == 0


def test_events_can_be_shared_before_there_is_one(community, asker, owner):
    share("events")
    owner.publish("Street party")
    assert len(manifest(asker, community, only_events=True).labels) == 1


def test_a_shared_feeds_warning_leaves_with_its_area(community, asker):
    with Publisher() as publisher:
        Followed(publisher, wishes={"visibility": "shared"}).says(alert("w1", info(severity="Severe")))
    (warning,) = handed_out(asker, manifest(asker, community, only_events=True).labels)
    assert (warning.record.severity, warning.is_official_there) == ("severe", True)
    assert warning.record.locations[0].wkb


def test_nothing_is_handed_out_from_the_moment_it_is_no_longer_offered(community, asker):
    store([place("Cafe")], "places", "shared")
    labels = manifest(asker, community).labels
    with override_settings(REQUIRE_SIGN_IN=True):
        assert bodies(asker, labels) == {}
    assert len(bodies(asker, labels)) == 1
    share("places", "public")
    assert bodies(asker, labels) == {}
    assert manifest(asker, community).shelves == []
    assert (Packing.objects.count(), Parcel.objects.count()) == (0, 0)


def test_a_source_is_packed_only_when_asked_for_and_an_edit_changes_one_parcel(community, asker):
    records = [place(f"Cafe {number}", source_id=f"node/{number}") for number in range(1_000)]
    store(records, "places", "shared", index=False)
    Source.objects.update(credit="The\ntown", licence="CC0")
    manifest(asker, community, only_events=True)
    assert Parcel.objects.count() == 0
    before = manifest(asker, community)
    assert (before.shelves[0].credit, before.shelves[0].licence, before.is_ready) == ("The town", "CC0", True)
    assert len(before.labels) > 4
    assert len(handed_out(asker, before.labels)) == 1_000
    assert asker.ask(MANIFEST, ManifestWanted(community.id, False, before.version)).signed == b""
    store([*records[1:]], "places", "shared", index=False)
    assert len(set(manifest(asker, community).labels) - set(before.labels)) == 1


def test_an_area_is_filed_under_a_cell_that_holds_all_of_it(community, asker):
    box = Box.around(HERE, 60_000)
    store([place("Park", locations=Location.of(shapely.box(*box))), place("Nowhere", locations=())], "places", "shared")
    (label,) = manifest(asker, community).labels
    assert label.cell == Cell.at(HERE, label.cell.level)
    assert shapely.box(*label.cell.box).contains(shapely.box(*box))
