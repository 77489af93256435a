"""Two towns side by side in a country, a private extract, and a few texts."""

from datetime import UTC, datetime

import pytest

from server.sources.osm.loading import load
from tests.support.fixtures import empty_catalogue
from tests.support.worlds import node, osm_file, place, square, store, way


def house(id, x, y, number, street, postcode, **tags):
    return node(id, x, y, addr__housenumber=number, addr__street=street, addr__postcode=postcode, **tags)


def boundary(id, west, south, side, level, name, **tags):
    return square(id, west, south, side, boundary="administrative", admin_level=level, name=name, **tags)


@pytest.fixture(scope="module")
def towns(tmp_path_factory):
    folder = tmp_path_factory.mktemp("towns")
    objects = [
        boundary(100, -100, -100, 300, "2", "Suomi", name__en="Finland", **{"ISO3166-1": "FI"}),
        boundary(101, -90, -90, 200, "4", "Maakunta", **{"ISO3166-2": "FI-18"}),
        boundary(102, -20, -20, 40, "8", "Alku", name__sv="Början", place="town"),
        boundary(103, 20, -20, 40, "8", "Loppu"),
        node(1, 0, 3, place="suburb", name="Keskus"),
        node(2, 22, 1, place="suburb", name="Raja"),
        *(
            node(id, x, y)
            for id, x, y in [(3, -5, 0), (4, 5, 0), (5, 18, 0), (6, 2, 0), (7, 2, 2), (8, 38, 0), (9, 44, 0)]
        ),
        way(200, [3, 4, 5], highway="residential", name="Katu", name__sv="Gatan"),
        way(201, [6, 7], highway="footway", name="Polku"),
        way(202, [8, 9], highway="residential", name="Katu"),
        house(10, 0, 0.2, "1", "Katu", "00100"),
        house(11, 1.5, 0.35, "7", "Polku", "00100"),
        house(12, 40, 0.2, "1", "Katu", "00200"),
        house(13, -3, 0.2, "3", "Katu", "00100", amenity="cafe", name="Kahvila", name__sv="Kaféet", wheelchair="yes"),
        square(14, -4, -2, 1, tourism="museum", amenity="restaurant", name="Taide <&> Ruoka"),
        node(15, 41, 0.3, amenity="cafe", name="Open Now"),
        node(16, 0, 15, natural="peak", name="Katuvuori"),
        node(17, 4, -0.3, railway="station", name="Rautio"),
        node(18, 4.2, -0.3, public_transport="platform", name="Rautio"),
        *(node(300 + n, -15 + n / 5, -10, shop="kiosk", name=f"Kioski {n}") for n in range(60)),
        square(19, 10, 10, 3, building="yes", addr__street="Halli", addr__housenumber="2"),
        house(20, 13.2, 10.2, "4", "Halli", ""),
        house(21, 10.1, 12.9, "2 B", "Halli", ""),
        *(node(22, 50, 10), node(23, 55, 10), way(203, [22, 23], highway="residential", name="75th Avenue")),
        node(24, 50, 10.1, highway="bus_stop", name="75th Avenue", wikidata="Q1"),
        node(400, 55, -15, amenity="pharmacy", name="Kioski Apteekki"),
    ]
    load(osm_file(folder / "towns.osm", *objects))
    secrets = [
        house(900, 10, 0.1, "9", "Hidden", "99999", amenity="cafe", name="Hidden Cafe"),
        boundary(901, -6, -6, 18, "10", "Hidden Quarter"),
        *(node(902, -4, -1.4), node(903, -3, -1.4), way(904, [902, 903], highway="residential", name="Hidden Road")),
    ]
    load(osm_file(folder / "secret.osm", *secrets), visibility="private")

    def day(number):
        return datetime(2090, 5, number, 12, tzinfo=UTC)

    texts = [
        place("Kahvila opens", kind="page", published=day(1), text="News of Kahvila on Katu."),
        place("Kahvila's story", kind="page", locations=()),
        place("Kahvila concert", 100, kind="event", starts=day(2), ends=day(4)),
        place("Market", 5_000, kind="event", starts=day(10), ends=day(11)),
    ]
    store(texts, "texts")
    yield
    empty_catalogue()


@pytest.fixture
def get(client, towns):
    def call(path, **parameters):
        reply = client.get(path, parameters)
        assert reply.status_code == 200, reply.content
        return reply.json()

    return call
