"""Tiny worlds, each just big enough to show one rule."""

import itertools
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import quoteattr

from server.accounts.viewers import Viewer
from server.catalog.models import Source
from server.catalog.records import Record
from server.catalog.staging import Staging
from server.geo.box import Point
from server.geo.geodesic import WGS84
from server.geo.location import Location
from server.index import indexer
from server.search.engine import search
from server.search.query import Request

HERE = Point(24.94, 60.17)
FORUM = Point(24.9381, 60.1692)  # in the demo city
_numbers = itertools.count(1)


def away(metres, bearing=90, start=HERE):
    return Point(*WGS84.fwd(*start, bearing, metres)[:2])


def place(name, metres=0, *categories, **fields):
    fields = {"source_id": str(next(_numbers)), "kind": "place", "locations": (Location(*away(metres)),), **fields}
    return Record(name=name, categories=categories, **fields)


def store(records, name="test", visibility="public", *, index=True):
    source, _ = Source.objects.get_or_create(name=name, defaults={"type": "test", "visibility": visibility})
    with tempfile.TemporaryDirectory() as folder, closing(Staging(Path(folder, "staging"))) as staging:
        staging.add(records)
        outcome = staging.apply(source)
    if index:
        indexer.catch_up()
    return outcome


def results(text="", viewer=Viewer.ANONYMOUS, **conditions):
    return search(Request(text=text, **{"near": HERE, **conditions}), viewer).results


def understood(text, **conditions):
    return search(Request(text=text, near=HERE, **conditions), Viewer.ANONYMOUS).understanding.as_json()


def records(text="", **conditions):
    return [result.match.entry.record for result in results(text, **conditions)]


def names(text="", **conditions):
    return [record.name for record in records(text, **conditions)]


def every_page(request, viewer=Viewer.ANONYMOUS):
    while True:
        page = search(request, viewer)
        assert len(page.results) == request.limit or page.cursor is None
        yield from page.results
        if page.cursor is None:
            return
        request = replace(request, cursor=page.cursor)


def _tags(tags):
    return "".join(f"<tag k={quoteattr(key.replace('__', ':'))} v={quoteattr(value)}/>" for key, value in tags.items())


def node(id, x, y, **tags):
    """`x` and `y` are thousandths of a degree from HERE. Two underscores in a key stand for a colon."""
    return f'<node id="{id}" lon="{HERE.lon + x / 1000:.7f}" lat="{HERE.lat + y / 1000:.7f}">{_tags(tags)}</node>'


def way(id, nodes, **tags):
    refs = "".join(f'<nd ref="{ref}"/>' for ref in nodes)
    return f'<way id="{id}">{refs}{_tags(tags)}</way>'


def relation(id, members, **tags):
    listed = "".join(f'<member type="{kind}" ref="{ref}" role="{role}"/>' for kind, ref, role in members)
    return f'<relation id="{id}">{listed}{_tags(tags)}</relation>'


def square(id, west, south, side, **tags):
    """A closed way, with nodes numbered from ten times its id."""
    corners = [(west, south), (west + side, south), (west + side, south + side), (west, south + side)]
    ids = [id * 10 + corner for corner in range(4)]
    return "".join(node(ref, *xy) for ref, xy in zip(ids, corners, strict=True)) + way(id, [*ids, ids[0]], **tags)


def osm_file(path, *objects):
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n<osm version="0.6">\n{"".join(objects)}\n</osm>\n')
    return path
