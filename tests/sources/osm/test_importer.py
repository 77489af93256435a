import tempfile
from pathlib import Path

import pytest

from server.geo.box import Point
from server.sources.osm.importer import Importer
from tests.support.worlds import HERE, node, osm_file, relation, square, way

BOUNDARY = {"type": "boundary", "boundary": "administrative"}


def imported(*objects):
    with tempfile.TemporaryDirectory() as folder:
        importer = Importer(osm_file(Path(folder, "test.osm"), *objects), Path(folder))
        return {record.source_id: record for record in importer.records()}, importer


def records_of(*objects):
    return imported(*objects)[0]


def at(x, y):
    return Point(HERE.lon + x / 1000, HERE.lat + y / 1000)


def test_a_place_keeps_its_names_tags_and_hours():
    tags = {"amenity": "cafe", "name": "Kahvila", "brand": "Beanhouse", "opening_hours": "24/7", "website": "a.example"}
    cafe = records_of(node(1, 0, 0, **tags, name__sv="Kaféet", alt_name="A;B", name__etymology="Nobody"))["node/1"]
    assert cafe.names == ("Kahvila", "A", "B", "Beanhouse", "Kaféet")
    assert cafe.tags.items() >= tags.items()
    assert (cafe.categories, cafe.url, cafe.time_zone) == (("amenity/cafe",), "https://a.example", "Europe/Helsinki")
    assert cafe.address.line == "Helsinki, Finland"


def test_only_a_web_address_becomes_a_link():
    assert records_of(node(1, 0, 0, shop="books", website="javascript:alert(1)"))["node/1"].url == ""


def test_unnamed_things_are_kept_when_they_are_of_use():
    records, importer = imported(
        node(1, 0, 0, amenity="toilets"),
        node(2, 0, 0, amenity="atm"),
        node(3, 0, 0, highway="bus_stop"),
        node(4, 0, 0, natural="tree"),
        square(5, 0, 0, 1, leisure="swimming_pool", access="private"),
        square(6, 0, 0, 1, building="yes"),
    )
    assert list(records) == ["node/1", "node/2", "node/3"]
    assert importer.skipped.total() == 3


def test_what_has_closed_is_not_a_place():
    records = records_of(
        node(1, 0, 0, amenity="cafe", name="Shut", disused="yes"),
        node(2, 0, 0, shop="vacant", old_name="Gone", addr__street="Katu", addr__housenumber="1"),
        node(3, 0, 0, historic="castle", name="Ruin", abandoned="yes"),
    )
    assert {record.name: record.kind for record in records.values()} == {"Katu 1": "address", "Ruin": "place"}


@pytest.mark.parametrize(
    ("key", "shown"), [("name__sv", "Namn"), ("name__ru", ""), ("old_name", ""), ("brand", "Namn")]
)
def test_a_place_is_found_by_any_name_but_shown_by_a_current_local_one(key, shown):
    cafe = records_of(node(1, 0, 0, amenity="cafe", **{key: "Namn"}))["node/1"]
    assert (cafe.name, cafe.names) == (shown, ("Namn",))


def test_without_boundaries_a_place_is_in_its_neighbours_town():
    records = records_of(node(1, 0, 0, shop="books", addr__city="Zorpville"), node(2, 0.1, 0, shop="shoes"))
    assert records["node/2"].address.town == "Zorpville"


def test_a_relation_is_an_area_with_its_holes():
    park = records_of(
        *(node(id, *xy) for id, xy in enumerate([(0, 0), (9, 0), (9, 9), (0, 9)], start=1)),
        way(1, [1, 2, 3]),
        way(2, [1, 4, 3]),
        square(3, 3, 3, 3),
        relation(1, [("way", 1, "outer"), ("way", 2, ""), ("way", 3, "inner")], type="multipolygon", leisure="park"),
    )["relation/1"].locations[0]
    assert park.distance_from(at(1, 1)) == 0
    assert park.distance_from(at(4, 4)) == pytest.approx(55.5, abs=0.5)


def test_a_site_is_the_area_around_its_members():
    members = [("node", 1, ""), ("way", 2, "")]
    campus = records_of(node(1, 9, 9), square(2, 0, 0, 2), relation(1, members, type="site", amenity="university"))
    assert campus["relation/1"].locations[0].distance_from(at(5, 5)) == 0


def test_a_street_is_one_record_and_its_namesake_far_away_another():
    records = records_of(
        *(node(id, x, 0) for id, x in enumerate([0, 1, 2, 3, 4, 90, 91], start=1)),
        way(12, [2, 3], highway="residential", name="Katu", name__sv="Gatan"),
        way(11, [1, 2], highway="residential", name="Katu"),
        way(13, [4, 5], highway="footway", name="Katu"),
        way(14, [6, 7], highway="residential", name="Katu"),
    )
    assert {id: record.kind for id, record in records.items()} == {"way/11": "street", "way/14": "street"}
    assert records["way/11"].names == ("Katu", "Gatan")
    assert records["way/11"].locations[0].distance_from(at(3.5, 0)) < 0.1


def test_every_address_is_there_once_even_if_only_shops_carry_it():
    records = records_of(
        square(1, 0, 0, 1, building="yes", addr__street="Katu", addr__housenumber="1"),
        node(2, 0.5, 0.5, shop="books", addr__street="Katu", addr__housenumber="1"),
        node(3, 2, 0, shop="books", addr__street="Katu", addr__housenumber="3"),
        node(4, 2, 0, shop="shoes", addr__street="Katu", addr__housenumber="3"),
        node(5, 4, 0, addr__housenumber="5"),
        relation(1, [("node", 5, "house")], type="associatedStreet", name="Katu"),
    )
    assert sorted(record.name for record in records.values() if record.kind == "address") == [
        "Katu 1",
        "Katu 3",
        "Katu 5",
    ]


def test_only_a_large_building_keeps_its_outline_as_an_address():
    records = records_of(
        square(1, 0, 0, 0.1, building="yes", addr__street="Katu", addr__housenumber="1"),
        square(2, 2, 0, 1, building="yes", shop="mall", addr__street="Katu", addr__housenumber="3"),
        node(3, 2, 0, addr__street="Katu", addr__housenumber="3"),
        square(4, 4, 0, 1, leisure="park", name="Puisto", addr__street="Katu", addr__housenumber="5"),
    )
    outlined = {id: bool(record.locations[0].wkb) for id, record in records.items() if record.kind == "address"}
    assert outlined == {"way/1": False, "way/2/address": True, "node/3": False, "way/4/address": False}


def test_no_region_is_guessed_in_a_country_whose_boundaries_are_loaded():
    country = square(1, -50, -50, 100, boundary="administrative", admin_level="2", name="Suomi")
    records = records_of(country, node(1, 0, 0, shop="books"), node(2, 60, 0, shop="books"))
    assert [records[id].address.region for id in ("node/1", "node/2")] == ["", "Uusimaa"]


def test_boundaries_give_the_town_and_country():
    records = records_of(
        square(1, -50, -50, 100),
        relation(1, [("way", 1, "outer")], **BOUNDARY, admin_level="2", name="Monaco", **{"ISO3166-1": "MC"}),
        square(2, 0, 0, 10),
        relation(2, [("way", 2, "outer")], **BOUNDARY, admin_level="8", name="Zorpville"),
        node(1, 1, 1, place="village", name="Zorpville", name__fi="Zorppila"),
        node(2, 5, 5, shop="books", addr__street="Rue Zorp", addr__housenumber="7"),
        node(3, 10.1, 5, shop="books"),
    )
    assert records["node/2"].address.line == "7 Rue Zorp, Zorpville, Monaco"
    assert records["node/3"].address.line == "Monaco"
    assert "node/1" not in records
    town = records["relation/2"]
    assert (town.names, town.locations[0].point) == (("Zorpville", "Zorppila"), pytest.approx(at(1, 1)))


def test_missing_nodes_cost_only_what_they_held():
    records, importer = imported(
        *(node(id, *xy) for id, xy in enumerate([(0, 0), (2, 0), (2, 2), (4, 2)], start=1)),
        way(1, [1, 2, 3, 99, 1], leisure="park", name="Cut corner"),
        way(2, [1, 2, 99, 3, 4], highway="primary", name="Gap"),
        way(3, [1, 98, 99, 1], shop="mall", name="One node left"),
        way(4, [97, 98, 99, 97], shop="mall", name="Nothing left"),
        way(5, [1, 2, 3]),
        relation(1, [("way", 5, "outer"), ("way", 99, "outer")], **BOUNDARY, admin_level="2", name="Open"),
        relation(2, [("way", 5, "outer"), ("way", 99, "outer")], type="multipolygon", natural="water", name="Lake"),
    )
    assert {record.name: record.locations[0].geometry.geom_type for record in records.values()} == {
        "Cut corner": "Polygon",
        "Gap": "MultiLineString",
        "One node left": "Point",
        "Lake": "LineString",
    }
    assert (importer.incomplete, importer.skipped.total()) == (4, 2)


def test_order_and_negative_ids_do_not_matter():
    def park(sign):
        corners = [node(sign * id, *xy) for id, xy in zip((3, 1, 2), [(0, 0), (2, 0), (2, 2)], strict=True)]
        outline = way(sign, [sign * id for id in (3, 1, 2, 3)])
        return [*corners, outline, relation(1, [("way", sign, "outer")], type="multipolygon", leisure="park")]

    expected = records_of(*park(1))
    assert expected["relation/1"].locations[0].geometry.area > 0
    assert records_of(*reversed(park(1))) == records_of(*reversed(park(-1))) == expected
