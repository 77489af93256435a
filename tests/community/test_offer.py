import pytest
from django.test import override_settings

from server.catalog.models import MIRROR, Source
from server.community import identity, offer, overview
from server.community.directory import tree
from server.geo.cells import Cell
from server.geo.location import Location
from tests.support.nodes import TOWNS
from tests.support.worlds import place, store


def places_in(*towns):
    return [place(town, locations=(Location(*TOWNS[town]),)) for town in towns]


def offered():
    return {source.name for source in offer.sources().by_id.values()}


def towns_covered(survey):
    cells = survey.cells()
    return {town for town, point in TOWNS.items() if tree.touching(cells, [Cell.at(point).key_range])}


def test_only_this_nodes_own_shared_sources_are_offered(community):
    for town, visibility in zip(TOWNS, ("shared", "public", "members", "private", "shared"), strict=True):
        store(places_in(town), town, visibility)
    Source.objects.filter(name="hobart").update(type=MIRROR)
    assert offered() == towns_covered(offer.Survey()) == {"helsinki"}
    assert overview.offer_in_words()[0] == 'Offered to any other node: "helsinki" (test).'


@pytest.mark.parametrize("largest_read", [0, 100])
def test_the_cells_follow_the_sources(community, monkeypatch, largest_read):
    monkeypatch.setattr(offer, "LARGEST_READ", largest_read)
    monkeypatch.setattr(offer, "REST_FACTOR", 0)
    survey = offer.Survey()
    for towns in ({"monaco"}, {"monaco", "vaduz"}, set(TOWNS)):
        store(places_in(*towns), visibility="shared")
        assert towns_covered(survey) == towns
    Source.objects.update(visibility="public")
    assert survey.cells() == []


def test_the_demo_is_offered_only_on_a_private_network(community):
    store(places_in("helsinki"), "demo", "shared")
    assert offered() == {"demo"}
    identity.change(is_public=True)
    assert offered() == set()


def test_a_server_that_requires_sign_in_offers_only_to_allowed_nodes(community):
    store(places_in("monaco"), visibility="shared")
    with override_settings(REQUIRE_SIGN_IN=True):
        assert offered() == set()
        identity.change(only_allowed=True)
        assert offered() == {"test"}
