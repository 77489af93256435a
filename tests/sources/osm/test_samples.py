"""Real extracts, checked against what an independent read of each file finds."""

import statistics

import osmium
import pytest

from server.accounts.viewers import Viewer
from server.catalog.models import Resource
from server.geo.box import Point
from server.geo.geodesic import distance
from server.search.reverse import reverse
from server.sources.osm.loading import load
from tests.support.worlds import records

pytestmark = [pytest.mark.samples, pytest.mark.slow, pytest.mark.usefixtures("catalogue")]

EXTRACTS = {
    "helsinki-centre-2019.osm.pbf": (Point(24.9415, 60.1699), "Helsinki", "Finland"),
    "liechtenstein-2024.osm.pbf": (Point(9.5215, 47.1405), "Vaduz", "Liechtenstein"),
    "minsk-centre-2015.original.osm.bz2": (Point(27.55, 53.89), "Minsk", "Belarus"),
    "minsk-centre-2015.osm.pbf": (Point(27.55, 53.89), "Minsk", "Belarus"),
    "monaco-2023.osm.pbf": (Point(7.4212, 43.7335), "Monaco", "Monaco"),
    "queens-village-ny-2016.osm.pbf": (Point(-73.74, 40.72), "Queens Village", "United States"),
    "taipei-2024.osm.pbf": (Point(121.524, 25.052), "Taipei", "Taiwan"),
}


def test_every_sample_is_listed(samples):
    assert {path.name for path in (samples / "osm").iterdir()} == set(EXTRACTS)


@pytest.mark.parametrize("file", EXTRACTS)
def test_an_extract_loads(samples, file):
    centre, town, country = EXTRACTS[file]
    load(samples / "osm" / file)

    named = [
        (f"node/{node.id}", node.tags.get("amenity"), distance(centre, Point(node.lon, node.lat)))
        for node in osmium.FileProcessor(samples / "osm" / file, osmium.osm.NODE)
        .with_filter(osmium.filter.KeyFilter("amenity", "shop", "tourism"))
        .with_filter(osmium.filter.KeyFilter("name"))
    ]
    assert {id for id, _, _ in named} <= set(Resource.objects.values_list("own_id", flat=True))

    commonest = statistics.mode(amenity for _, amenity, _ in named if amenity)
    expected = [id for id, amenity, _ in sorted(named, key=lambda row: row[2]) if amenity == commonest][:5]
    found = [record.source_id for record in records(commonest, near=centre, limit=100)]
    assert [id for id in found if id in expected] == expected != []

    around = [result.match.entry.record for result in reverse(centre, Viewer.ANONYMOUS).results]
    assert [record.kind for record in around] == ["address", "street", "locality", "locality"]
    assert [record.name for record in around[2:]] == [town, country]
    for record in around[:3]:
        assert records(record.name, near=centre)[0].kind == record.kind
