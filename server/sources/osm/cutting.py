"""Cuts the part around a town out of an extract, so that only that part is read, drawn and kept."""

from pathlib import Path

import osmium
from osmium.osm import NODE, RELATION, WAY

from server.common.errors import Refusal
from server.common.progress import Progress
from server.geo.box import Box
from server.sources.osm.files import refusing_damage, stated_box
from server.sources.osm.reader import AREA_RELATIONS, SITE_RELATIONS
from server.sources.vicinity import Vicinity

_RELATIONS = {*AREA_RELATIONS, *SITE_RELATIONS, "associatedStreet"}
_REPORT_EVERY = 100_000


def cut(extract: Path, target: Path, vicinity: Vicinity, progress: Progress) -> Path:
    """Keeps every way and area that has a node in the circle's box, whole."""
    box, inside, kept = Box.around(vicinity.centre, vicinity.metres), osmium.IdTracker(), osmium.IdTracker()
    with refusing_damage():
        progress.start("Cutting out the area")
        for count, node in enumerate(osmium.FileProcessor(extract, NODE), 1):
            position = node.location  # type: ignore[union-attr]
            lat = position.lat_without_check()
            if box.south <= lat <= box.north and box.contains((position.lon_without_check(), lat)):
                if node.id < 0:
                    raise Refusal("It has an editor's negative ids, with which --around does not work.")
                inside.add_node(node.id)
                kept.add_node(node.id)
            if not count % _REPORT_EVERY:
                progress.advance(_REPORT_EVERY)
        for way in osmium.FileProcessor(extract, WAY).with_filter(inside.contains_filter()):
            inside.add_way(way.id)
            kept.add_way(way.id)
        for relation in osmium.FileProcessor(extract, RELATION).with_filter(inside.contains_filter()):
            if relation.tags.get("type") in _RELATIONS:
                kept.add_relation(relation.id)
                kept.add_references(relation)
        kept.complete_backward_references(extract)
        with osmium.SimpleWriter(target, header=_header(box, stated_box(extract))) as writer:
            osmium.apply(extract, kept.id_filter(), writer)
    return target


def _header(box: Box, stated: Box | None) -> osmium.io.Header:
    """The map draws ground and sea within the header's box."""
    header = osmium.io.Header()
    if stated and stated.intersects(box) and box.west < box.east:
        box = Box(*map(max, box[:2], stated[:2]), *map(min, box[2:], stated[2:]))
    if box.west < box.east:
        header.add_box(osmium.osm.Box(*box))
    return header
