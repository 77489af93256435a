import pytest
import shapely

from server.accounts.viewers import Viewer
from server.common.errors import Refusal
from tests.support.databases import add, by_name, rows, run, said
from tests.support.tables import load
from tests.support.worlds import node, osm_file, records


def test_rows_with_coordinates_are_places_and_the_rest_pages(database):
    script = """
        CREATE TABLE pharmacies (id integer PRIMARY KEY, name text, latitude numeric, longitude numeric, website text);
        INSERT INTO pharmacies VALUES (1, 'Corner', 60.17, 24.94, 'example.org/corner'),
            (2, 'Online', NULL, NULL, 'javascript:alert(1)');
    """
    add(database, script, tables="all")
    corner, online = by_name()["Corner"], by_name()["Online"]
    assert (corner.kind, corner.locations[0].point, corner.address.town) == ("place", (24.94, 60.17), "Helsinki")
    assert (corner.categories[0], corner.url) == ("amenity/pharmacy", "https://example.org/corner")
    assert (online.kind, online.locations, online.url) == ("page", (), "")


def test_addresses_are_located_again_once_there_is_a_map(sqlite, tmp_path):
    script = """
        CREATE TABLE offices (id integer PRIMARY KEY, name text, street text, city text);
        INSERT INTO offices VALUES (1, 'Main', 'Rantatie 5', 'Helsinki'), (2, 'Lost', 'Rantatie 5', 'Xqzzyville');
    """
    assert "Located: 1 to the town, 1 not located." in said(add(sqlite, script, tables="offices"))
    assert by_name()["Lost"].kind == "page"
    house = node(1, 3, 3, addr__street="Rantatie", addr__housenumber="5", addr__city="Helsinki")
    load(osm_file(tmp_path / "map.osm", house))
    run()
    assert by_name()["Main"].tags["geocoded"] == "house"


def test_each_table_has_its_own_columns_grid_and_kind(sqlite):
    script = """
        CREATE TABLE a (id integer PRIMARY KEY, name text, nick text, x real, y real);
        CREATE TABLE b (id integer PRIMARY KEY, name text, x real, y real);
        INSERT INTO a VALUES (1, 'Long', 'Short', 385700, 6672126);
        INSERT INTO b VALUES (1, 'Pixel', 640000, 480000);
    """
    with pytest.raises(Refusal, match=r"In a: .* does not state its CRS"):
        add(sqlite, script, tables="all")
    run(crs="a=EPSG:3067", lat_column="b.none", name_column="a.nick", category="a=library")
    assert (by_name()["Short"].address.town, by_name()["Short"].categories) == ("Helsinki", ("amenity/library",))
    assert by_name()["Pixel"].kind == "page"


def test_a_template_escapes_its_values(database):
    script = """
        CREATE TABLE news (id integer PRIMARY KEY, title text, slug text, path text);
        CREATE TABLE notes (title text, id integer REFERENCES news (id));
        INSERT INTO news VALUES (1, 'Odd', 'a/b c?d=é&#', '//other.example/x y?p=1'), (2, 'Up', '..', '../x'),
            (3, 'Null', NULL, NULL);
        INSERT INTO notes VALUES ('Note', 1);
    """

    def urls():
        return {name: record.url for name, record in by_name().items() if record.url}

    add(database, script, tables="all", link="news=https://example.org/n/{slug}/ notes=https://example.org/?n={ID}")
    assert urls() == {"Odd": "https://example.org/n/a%2Fb%20c%3Fd%3D%C3%A9%26%23/", "Note": "https://example.org/?n=1"}
    run(link="https://example.org/{+path}")
    assert urls() == {"Odd": "https://example.org/other.example/x%20y?p=1"}
    run(link="https://example.org/{id}")
    assert sorted(urls()) == ["Null", "Odd", "Up"]


def test_markup_json_blobs_and_broken_text(sqlite):
    script = """
        CREATE TABLE posts (id blob PRIMARY KEY, title text, body text, photo blob, extra text, anything);
        INSERT INTO posts VALUES
            (x'01ff', 'Fish &amp; chips', '<p>Fried</p><script>evil()</script><p>daily</p>', x'89504e47',
             '{"colour": "gold", "login": {"password": "hunter2"}}', x'00ff'),
            (NULL, 'a < b <unknown>', CAST(x'6361ff' AS text), NULL, NULL, 3);
    """
    add(sqlite, script, tables="posts")
    assert by_name()["Fish & chips"].text == "Posts\nFried daily\ngold"
    assert set(by_name()["Fish & chips"].tags) == {"table", "title", "body", "extra.colour"}
    assert by_name()["a < b <unknown>"].text == "Posts\nca\ufffd\nanything: 3"


def test_the_types_of_postgresql(postgresql):
    point = shapely.to_wkb(shapely.set_srid(shapely.Point(385700, 6672126), 3067), hex=True, include_srid=True)
    script = f"""
        CREATE TYPE mood AS ENUM ('calm', 'busy');
        CREATE TABLE halls (
            id uuid, mood mood, name varchar(20), until date, open boolean, uses text[], extra jsonb, photo bytea,
            words tsvector, changed timestamptz, geom text, PRIMARY KEY (id, mood)
        );
        CREATE TABLE piers (name text, location point);
        INSERT INTO halls VALUES (gen_random_uuid(), 'calm', 'Great', 'infinity', true, '{{dance,"tai chi"}}',
            '{{"seats": 90}}', 'abc', 'unpicked', now(), '{point}');
        INSERT INTO piers VALUES ('South', '(24.9563,60.1612)');
    """
    add(postgresql, script, tables="halls(*, -changed), piers", modified_column="changed")
    hall = by_name()["Great"]
    assert hall.text == "Halls\ncalm\ninfinity\nopen: yes\ndance; tai chi\nextra.seats: 90"
    assert (hall.address.town, by_name()["South"].address.town) == ("Helsinki", "Helsinki")
    postgresql.execute("UPDATE halls SET name = 'Greater', changed = now()")
    run()
    assert rows()[hall.source_id].name == "Greater"


def test_rows_of_a_table_that_many_keys_point_to_come_first(sqlite):
    tables = {"edge": "REFERENCES HUB", "hub": "", "middle": "REFERENCES hub", "tip": "REFERENCES middle"}
    for name, reference in tables.items():
        sqlite.execute(f"CREATE TABLE {name} (id integer PRIMARY KEY, name text, other integer {reference})")
        sqlite.execute(f"INSERT INTO {name} VALUES (1, 'Lantern', 1)")
    add(sqlite, tables="all")
    found = [record.tags["table"] for record in records("lantern", viewer=Viewer.OPERATOR)]
    assert (found[:2], len(found)) == (["hub", "middle"], 4)


@pytest.mark.samples
def test_chinook_has_its_central_tables_first(samples, catalogue):
    load(samples / "databases" / "chinook.sqlite", tables="Track, Album, Artist, Employee, Customer")
    for name in ("Iron Maiden", "Black Sabbath"):
        tables = [each.tags["table"] for each in records(name, viewer=Viewer.OPERATOR) if each.name == name]
        assert set(tables) == {"Track", "Album", "Artist"}
        assert tables == sorted(tables, key=lambda table: table != "Track")
    (employee,) = records("Jane Peacock", viewer=Viewer.OPERATOR)[:1]
    assert (employee.source_id, employee.kind, employee.address.town) == ("Employee/3", "place", "Calgary")


def test_a_blog_is_named_by_its_titles_and_linked_by_its_permalinks(sqlite):
    script = """
        CREATE TABLE wp_posts (post_title, post_name, permalink, body_md, has_header, post_password, filehash);
        INSERT INTO wp_posts VALUES ('Road works', 'road-works', 'https://example.org/?p=1', 'Soon', 1, 'x', 'y');
    """
    assert "secrets: post_password, filehash." in said(add(sqlite, script, tables="all"))
    assert by_name()["Road works"].url == "https://example.org/?p=1"
