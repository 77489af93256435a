import json
import shutil
import struct

import geopandas
import openpyxl
import pyarrow.parquet
import pyogrio
import pytest
import shapely

from server.common.errors import Refusal
from server.geo.box import Point
from server.geo.geodesic import distance
from tests.support.tables import held_by, load, loaded, saved, zipped
from tests.support.worlds import HERE, away, names

pytestmark = pytest.mark.usefixtures("catalogue")


def frame(crs=3067):
    points = [shapely.Point(*HERE), shapely.Point(*away(500))]
    table = geopandas.GeoDataFrame({"nimi": ["Äijä", "Öljy"], "tyyppi": ["kahvila", None]}, geometry=points, crs=4326)
    return table.to_crs(crs)


def assert_is_the_frame(records):
    assert [each.name for each in records] == ["Äijä", "Öljy"]
    assert records[0].categories[0] == "amenity/cafe"
    assert distance(records[1].locations[0].point, away(500)) < 0.1


@pytest.mark.parametrize("ending", ["geojson", "gpkg", "shp", "fgb", "gml", "geojsonl"])
def test_map_files_are_reprojected(tmp_path, ending):
    frame().to_file(path := tmp_path / f"places.{ending}", driver="GeoJSONSeq" if ending == "geojsonl" else None)
    assert_is_the_frame(loaded(path))


@pytest.mark.parametrize("encoding", ["WKB", "geoarrow"])
def test_geoparquet(tmp_path, encoding):
    frame().to_parquet(tmp_path / "places.parquet", geometry_encoding=encoding)
    assert_is_the_frame(loaded(tmp_path / "places.parquet"))


def test_the_format_is_told_from_the_content(tmp_path):
    frame().to_file(tmp_path / "places.gpkg")
    assert_is_the_frame(loaded(shutil.copy(tmp_path / "places.gpkg", tmp_path / "export!v2.csv")))


def shapefile(tmp_path, folder, crs, **options):
    (tmp_path / "parts").mkdir(exist_ok=True)
    frame(crs).to_file(tmp_path / f"parts/{crs}.shp", **options)
    return {f"{folder}/{part.name.upper()}": part.read_bytes() for part in (tmp_path / "parts").glob(f"{crs}.*")}


def test_an_archive_s_layers_that_repeat_each_other_count_once(tmp_path):
    members = shapefile(tmp_path, "../a", 3067) | shapefile(tmp_path, "b/c", 3857) | {"__MACOSX/._a.shp": "x"}
    assert_is_the_frame(loaded(zipped(tmp_path / "places.zip", members | {"readme.txt": "Hello"})))


def test_a_shapefile_without_its_crs_asks_for_it(tmp_path):
    members = shapefile(tmp_path, "a", 3067, encoding="cp1252")
    path = zipped(tmp_path / "places.zip", {name: part for name, part in members.items() if "PRJ" not in name})
    with pytest.raises(Refusal, match="--crs"):
        load(path)
    assert_is_the_frame(loaded(path, crs="EPSG:3067"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_shapefile_that_does_not_state_its_encoding(tmp_path, encoding):
    members = shapefile(tmp_path, "a", 3067, encoding=encoding)
    path = zipped(tmp_path / "places.zip", {name: part for name, part in members.items() if "CPG" not in name})
    assert_is_the_frame(loaded(path))


def test_arcs_become_lines(tmp_path):
    arc = struct.pack("<BII6d", 1, 8, 3, 24.94, 60.17, 24.95, 60.18, 24.96, 60.17)
    table, path = pyarrow.table({"name": ["Bend"], "shape": [arc]}), tmp_path / "paths.gpkg"
    pyogrio.write_arrow(table, path, geometry_name="shape", geometry_type="Unknown", crs="EPSG:4326")
    assert loaded(path)[0].locations[0].distance_from(Point(24.95, 60.18)) < 10


def test_every_layer_is_loaded_unless_one_is_named(tmp_path):
    for layer, table in (("libraries", frame()[:1]), ("toilets", frame()[1:])):
        table.drop(columns="tyyppi").assign(id="1").to_file(tmp_path / "town.gpkg", layer=layer)
    assert [each.categories[0] for each in loaded(tmp_path / "town.gpkg")] == ["amenity/library", "amenity/toilets"]
    assert [each.name for each in loaded(tmp_path / "town.gpkg", layer="Toilets")] == ["Öljy"]


def test_geojson_keeps_ids_areas_and_nested_fields(tmp_path):
    park = shapely.Point(*HERE).buffer(0.01).__geo_interface__
    features = [
        {"type": "Feature", "id": 71, "geometry": park, "properties": {"name": "P", "address": {"city": "Kluuvi"}}},
        {"type": "Feature", "id": 72, "geometry": None, "properties": {"name": "Nowhere"}},
    ]
    report = load(
        saved(tmp_path / "parks.json", "\ufeff" + json.dumps({"type": "FeatureCollection", "features": features}))
    )
    record = held_by("parks")["71"]
    assert (record.address.town, record.locations[0].distance_from(away(100))) == ("Kluuvi", 0)
    assert report.examples == {"without a position": ["feature 2"]}


def test_a_feature_that_gdal_would_pass_over_is_not_lost_in_silence(tmp_path):
    text = frame(4326).to_json().replace('"Feature"', '"feature"', 1)
    with pytest.raises(Refusal, match="1 of its features"):
        load(saved(tmp_path / "a.geojson", text))


def test_json_objects_under_a_key(tmp_path):
    document = {"errors": [], "data": {"items": [{"title": "A", "location": {"lat": 60.17, "lng": 24.94}}]}}
    (record,) = loaded(saved(tmp_path / "api.json", json.dumps(document)))
    assert (record.name, record.locations[0].point) == ("A", HERE)


def test_a_file_cannot_make_gdal_fetch_anything(tmp_path, publisher):
    crs = {"type": "link", "properties": {"href": publisher.put("/crs", "+proj=longlat"), "type": "proj4"}}
    feature = {"type": "Feature", "geometry": {"type": "Point", "coordinates": HERE}, "properties": {"name": "A"}}
    load(saved(tmp_path / "a.json", json.dumps({"type": "FeatureCollection", "crs": crs, "features": [feature]})))
    assert not publisher.asked


KML = """<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder><name>Cafes</name>
<Placemark><name>A</name><description><![CDATA[<b>Good</b> &amp; cheap]]></description>
  <Point><coordinates> 24.94, 60.17,0 </coordinates></Point></Placemark>
<Placemark><name>B</name><ExtendedData><Data name="seats"><value>4</value></Data></ExtendedData>
  <Polygon><outerBoundaryIs><LinearRing><coordinates>25,60 25.1,60 25.1,60.1 25,60</coordinates></LinearRing>
  </outerBoundaryIs></Polygon></Placemark>
<Placemark><name>C</name><Point><coordinates>east</coordinates></Point></Placemark>
</Folder></Document></kml>"""


def test_kml_and_kmz(tmp_path):
    for path in (saved(tmp_path / "a.kml", KML), zipped(tmp_path / "b.kmz", {"doc.kml": KML, "icon.png": "x"})):
        point, area = loaded(path)
        assert (point.locations[0].point, point.categories[0]) == (HERE, "amenity/cafe")
        assert (point.tags["description"], area.tags["seats"]) == ("Good & cheap", "4")
        assert area.locations[0].geometry.area > 0


def test_gpx_waypoints_but_not_tracks(tmp_path):
    gpx = """<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">
    <wpt lat="60.17" lon="24.94"><name>Well</name><sym>Drinking Water</sym></wpt>
    <trk><trkseg><trkpt lat="1" lon="1"/><trkpt lat="2" lon="2"/></trkseg></trk></gpx>"""
    assert len(loaded(saved(tmp_path / "walk.gpx", gpx))) == 1
    assert names("drinking water") == ["Well"]


def test_gtfs_stops_are_of_the_kind_that_calls_there(tmp_path):
    feed = {
        "stops.txt": "stop_id,stop_name,stop_lat,stop_lon,location_type\n"
        "1,Rails,60.17,24.94,\n2,Road,60.2,24.9,0\n3,,,,3",
        "routes.txt": "Route Id,ROUTE_TYPE\nt,0\nb,700",
        "trips.txt": "route_id,trip_id\nt,t1\nb,b1",
        "stop_times.txt": "trip_id,stop_id\nt1,1\nb1,2",
        "shapes.txt": "shape_id,shape_pt_lat,shape_pt_lon\n1,60,24",
    }
    assert len(loaded(zipped(tmp_path / "feed.zip", {f"gtfs/{name}": text for name, text in feed.items()}))) == 2
    assert (names("tram stop"), names("bus stop")) == (["Rails"], ["Road"])


def test_overture_places(tmp_path):
    place = {
        "id": "08f",
        "geometry": shapely.Point(*HERE).wkb,
        "sources": [{"dataset": "meta"}],
        "names": {"primary": "Luigi"},
        "categories": {"primary": "pizza_restaurant", "alternate": None},
        "addresses": [{"freeform": "Katu 1", "locality": "Helsinki", "country": "FI"}],
        "websites": ["https://example.org"],
    }
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([place]), tmp_path / "part-0.parquet")
    assert load(tmp_path / "part-0.parquet").source.credit == "Overture Maps Foundation"
    assert held_by("part-0")["08f"].address.line == "Katu 1, Helsinki, Finland"
    assert names("restaurant") == ["Luigi"]


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Libraries")
    for row in ([], ["Our branches"], [], [None, "Name", "Zip", "Lat", "Long"], [None, "A", 100, 60.17, "24,94"]):
        sheet.append(row)
    sheet.append([None, "B", 100, "#N/A", "soon"])
    workbook.save(tmp_path / "book.xlsx")
    report = load(tmp_path / "book.xlsx")
    (record,) = held_by("book").values()
    assert (record.address.postcode, record.locations[0].point, record.categories[0]) == (
        "100",
        HERE,
        "amenity/library",
    )
    assert [each.partition(" (")[0] for found in report.examples.values() for each in found] == ["Libraries row 6"]


@pytest.mark.parametrize("ending", ["geojson", "gpkg", "parquet", "fgb", "xlsx", "shp"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, ending):
    path, table = tmp_path / f"places.{ending}", frame(4326).sample(200, replace=True, ignore_index=True)
    {"parquet": table.to_parquet, "xlsx": table.to_wkt().to_excel}.get(ending, table.to_file)(path)
    saved(path, path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(Refusal, match="cut short"):
        load(path)


def test_xml_entities_are_not_expanded(tmp_path):
    with pytest.raises(Refusal, match="entities"):
        load(saved(tmp_path / "a.kml", '<!DOCTYPE kml [<!ENTITY a "aa">]><kml>&a;</kml>'))
