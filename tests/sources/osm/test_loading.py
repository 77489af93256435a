import bz2
import gzip

import pytest
from django.conf import settings

from fixtures import DEMO_EXTRACT
from server.catalog.models import Resource, Source
from server.common.errors import Refusal
from server.common.progress import SILENT
from server.maps.store import tiles_name
from server.sources.osm.loading import load
from server.sources.redrawing import redraw_missing_maps
from server.sources.removal import remove
from server.sources.workspace import workspace
from server.storage.files import files
from tests.support.worlds import names, node, osm_file

pytestmark = pytest.mark.usefixtures("catalogue")


def cafe(id, name, x=0):
    return node(id, x, 0, amenity="cafe", name=name)


def state():
    files = {
        path: path.read_bytes()
        for folder in ("tiles", "extracts")
        for path in (settings.DATA_FOLDER / folder).glob("*")
    }
    return list(Source.objects.values()), list(Resource.objects.values()), files


def test_loading_again_updates_the_same_source(tmp_path):
    load(osm_file(tmp_path / "town.osm", cafe(1, "Stays"), cafe(2, "Closes", 1)), visibility="public")
    report = load(osm_file(tmp_path / "town (1).osm", cafe(1, "Stays"), cafe(3, "Opens", 2)))
    assert +report.outcome == {"added": 1, "unchanged": 1, "removed": 1}
    assert list(Source.objects.values_list("name", "visibility")) == [("town", "public")]
    assert names("cafe") == ["Stays", "Opens"]


def test_another_region_with_the_same_file_name_replaces_nothing_unless_told_to(tmp_path):
    load(osm_file(tmp_path / "map.osm", cafe(1, "Home")))
    elsewhere = osm_file(tmp_path / "map.osm", cafe(2, "Away", 900))
    with pytest.raises(Refusal, match="another region"):
        load(elsewhere)
    assert names("cafe") == ["Home"]
    load(elsewhere, "map")
    assert names("cafe") == ["Away"]


def test_a_file_that_was_cut_between_two_blocks_removes_nothing(tmp_path):
    cafes = [cafe(id, "Café") for id in range(1, 101)]
    load(osm_file(tmp_path / "town.osm", *cafes))
    with pytest.raises(Refusal, match="cut short"):
        load(osm_file(tmp_path / "town.osm", *cafes[:20]))
    assert Resource.objects.count() == 100


def test_what_was_deleted_in_an_editor_stays_deleted(tmp_path):
    path = osm_file(
        tmp_path / "town.osm", cafe(1, "Stays"), cafe(2, "Deleted").replace("<node", "<node action='delete'")
    )
    path.write_text(path.read_text().replace("<osm", "<osm generator='JOSM'"))
    load(path)
    assert names("cafe") == ["Stays"]


def test_an_object_in_two_extracts_is_one_result(tmp_path):
    load(osm_file(tmp_path / "centre.osm", cafe(1, "Both")))
    load(osm_file(tmp_path / "country.osm", cafe(1, "Both"), cafe(2, "Outside", 50)))
    assert names("cafe") == ["Both", "Outside"]
    assert names("cafe", source="centre") == ["Both"]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("TOWN.OSM", lambda xml: b"\xef\xbb\xbf" + xml.replace(b"\n", b"\r\n")),
        ("town.osm.gz", gzip.compress),
        ("tôwn 2.osm.bz2", bz2.compress),
    ],
)
def test_files_as_people_save_them(tmp_path, name, saved):
    (tmp_path / name).write_bytes(saved(osm_file(tmp_path / "clean", cafe(1, "Café Ä")).read_bytes()))
    load(tmp_path / name)
    assert names("cafe") == ["Café Ä"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("town.osm.pbf", DEMO_EXTRACT.read_bytes()[:-1_000], "cut short"),
        ("town.osm.pbf", b"<html>Not found</html>", "not OpenStreetMap data"),
        ("town.osm", b'<osm version="0.6"><node id="9" lat="1" lon="1"><tag k="shop" v="books"/></node>', "cut short"),
        ("town.osm", b'<osm version="0.6"><node id="9" lat="north" lon="1"/></osm>', "damaged"),
        ("town.osm", b'<osm version="0.6"/>', "no places"),
        ("town.osm", b'<osmChange version="0.6"/>', "changes or history"),
        ("town.osm", b"", "is empty"),
        ("town.docx", b"PK", "not OpenStreetMap data"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_broken_file_changes_nothing_and_says_why(tmp_path, name, content, reason):
    load(osm_file(tmp_path / "good.osm", cafe(1, "Safe")), "town")
    before = state()
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refusal, match=reason):
        load(tmp_path / name)
    assert state() == before
    assert names("cafe") == ["Safe"]
    assert not any((settings.DATA_FOLDER / "work").iterdir())


def test_one_source_is_loaded_by_one_command_at_a_time(tmp_path):
    with workspace("town"), pytest.raises(Refusal, match="Another command"):
        load(osm_file(tmp_path / "town.osm", cafe(1, "Late")))


def test_a_map_is_drawn_again_from_the_kept_file(tmp_path):
    original = osm_file(tmp_path / "town.osm", cafe(1, "Drawn"))
    tiles = tiles_name(load(original).source.pk)
    drawn = files().path_of(tiles).read_bytes()
    original.unlink()
    files().remove(tiles)
    redraw_missing_maps(SILENT)
    assert files().path_of(tiles).read_bytes() == drawn


def test_removing_a_source_leaves_nothing_of_it(tmp_path):
    load(osm_file(tmp_path / "stays.osm", cafe(1, "Stays")))
    before = state()
    load(osm_file(tmp_path / "goes.osm", cafe(2, "Goes")))
    assert remove("goes") == 1
    assert state() == before
