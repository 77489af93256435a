import hashlib

import osmium
import pytest
from django.test import override_settings

from server.catalog.models import Source
from server.common.errors import Refusal
from server.maps.store import version_of
from server.sources import running
from server.sources.workspace import kept_names
from server.storage.files import files
from tests.support.tables import held_by, load
from tests.support.worlds import names, node, osm_file, square

pytestmark = pytest.mark.usefixtures("catalogue")

LATEST = "/europe/finland-latest.osm.pbf"


def region(id, name, path, **more):
    return {"properties": {"id": id, "name": name, "urls": {"pbf": f"https://download.geofabrik.de{path}"}, **more}}


@pytest.fixture
def publish(publisher, tmp_path):
    def day(date, *objects):
        path = tmp_path / f"{date}.osm.pbf"
        with osmium.SimpleWriter(path) as writer:
            osmium.apply(osm_file(tmp_path / "day.osm", *objects), writer)
        dated = f"/europe/finland-{date}.osm.pbf"
        publisher.files[LATEST] = (302, {"Location": publisher.put(dated, path.read_bytes())})
        publisher.put(f"{dated}.md5", f"{hashlib.md5(path.read_bytes()).hexdigest()}  finland.osm.pbf\n")
        return dated

    regions = [
        region("finland", "Finland", LATEST, **{"iso3166-1:alpha2": ["FI"]}),
        region("us/vermont", "us/vermont", "/north-america/us/vermont-latest.osm.pbf"),
    ]
    publisher.put("/index-v1.json", {"type": "FeatureCollection", "features": regions})
    with override_settings(GEOFABRIK_URL=publisher.url):
        yield day


def cafe(id, name, x=0, y=0):
    return node(id, x, y, amenity="cafe", name=name)


def test_a_region_is_downloaded_checked_and_refreshed(publish, publisher):
    dated = publish(260101, cafe(1, "Old"), cafe(2, "Stays", 1))
    publisher.cuts[dated] = [100]
    report = load("geofabrik:Finland")
    assert (report.source.name, report.source.visibility, report.source.interval) == ("finland", "shared", 604_800)
    assert "The checksum matches." in report.notes
    assert running.run("finland").not_modified
    assert publisher.statuses(dated) == [200, 206, 304]
    publish(260102, cafe(2, "Stays", 1), cafe(3, "New", 2))
    running.run("finland")
    assert names("cafe") == ["Stays", "New"]


@pytest.mark.parametrize("wanted", ["europe/finland", "FI"])
def test_a_region_has_other_names(publish, wanted):
    publish(260101, cafe(1, "A"))
    assert load(f"geofabrik:{wanted}").source.name == "finland"
    assert load("geofabrik:finland").outcome["unchanged"] == 1


@pytest.mark.parametrize(("wanted", "meant"), [("finnland", "finland"), ("vermnt", "us/vermont")])
def test_a_near_miss_gets_a_suggestion(publish, wanted, meant):
    with pytest.raises(Refusal, match=f"Did you mean geofabrik:{meant}"):
        load(f"geofabrik:{wanted}")


def test_a_damaged_download_is_thrown_away(publish, publisher):
    dated = publish(260101, cafe(1, "A"))
    sound = publisher.files[dated]
    publisher.put(dated, sound[:-1] + b"?")
    with pytest.raises(Refusal, match="checksum"):
        load("geofabrik:finland")
    assert not Source.objects.exists()
    publisher.put(dated, sound)
    assert load("geofabrik:finland").outcome["added"] == 1


def test_only_a_radius_around_a_town_is_kept(publish):
    forest = square(7, 10, 0, 300, leisure="park", name="Reaches out")
    publish(260101, cafe(1, "Near"), cafe(2, "In a corner", 40, 22), cafe(3, "Far", 900), forest)
    source = load("geofabrik:finland", around="Helsinki", radius="3km").source
    assert {each.name for each in held_by(source).values()} == {"Near", "Reaches out"}
    assert held_by(source)["way/7"].locations[0].geometry.area == pytest.approx(0.09)
    assert 3 not in [each.id for each in osmium.FileProcessor(files().path_of(kept_names(source.pk)[0]))]
    assert version_of(source.pk)


def test_an_unknown_town_is_refused_before_anything_is_fetched(publish, publisher):
    with pytest.raises(Refusal, match='Did you mean "Helsinki"'):
        load("geofabrik:finland", around="Helsinnki")
    assert not publisher.asked
