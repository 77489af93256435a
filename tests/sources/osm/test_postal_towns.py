import pytest

from server.sources.osm.loading import load
from tests.support.worlds import node, osm_file, records


@pytest.mark.parametrize(("houses", "town"), [(5, "Kylä"), (150, "Helsinki")])
def test_one_stated_town_speaks_for_a_few_neighbours_but_not_for_a_crowd(catalogue, tmp_path, houses, town):
    shop = node(1_000, 0, 0, shop="bakery", name="Leipomo", addr__city="Kylä")
    street = [node(n, n / 500, 0, addr__street="Katu", addr__housenumber=str(n)) for n in range(1, houses + 1)]
    load(osm_file(tmp_path / "town.osm", *street, shop))
    assert records("Katu 3")[0].address.town == town
