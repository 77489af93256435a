"""From what a node or an engine sent to what a search may rank."""

import hashlib
from collections.abc import Sequence

from msgspec.structs import replace

from server.catalog.reading import SourceInfo
from server.catalog.records import Entry
from server.community.resources import Resource, checked
from server.community.search.protocol import LONGEST_EXCERPT, MOST_TEXTS
from server.geo.box import Box
from server.index.prose import PROSE_KINDS
from server.search.deliveries import FIRST_REMOTE_ID, REMOTE_SOURCE, Delivered, Delivery, Node

# Nobody can check a claim to fame, so it counts no more than a landmark's or a small city's.
MOST_PROMINENCE, MOST_PROMINENCE_OF_A_TOWN = 0.3, 0.6
OUTLINE_DEGREES = 1_000  # in one answer, as measuring against them takes time
ID_LETTERS = 16


def delivery_of(node: Node, sender: str, resources: Sequence[Resource], region: Box) -> Delivery:
    """`sender` is the node itself, or its mirror."""
    surplus = [position for position, each in enumerate(resources) if each.record.kind in PROSE_KINDS][MOST_TEXTS:]
    resources = resources[: surplus[0]] if surplus else resources
    degrees = 0.0

    def read(position: int) -> Delivered | None:
        nonlocal degrees
        resource = checked(resources[position])
        if resource is None or (resource := _within(resource, region)) is None:
            return None
        length = sum(each.geometry.length for each in resource.record.locations if each.wkb)
        degrees += length
        if length > 1 and degrees > OUTLINE_DEGREES:
            return None
        excerpt = replace(resource.record, text=resource.record.text[:LONGEST_EXCERPT])
        return delivered(node, sender, replace(resource, record=excerpt))

    return Delivery(node, [each.record for each in resources], read)


def delivered(node: Node, sender: str, resource: Resource) -> Delivered:
    """Of one that has been checked."""
    record, public_id = resource.record, f"n{sender[:ID_LETTERS]}_{resource.key}"
    most = MOST_PROMINENCE_OF_A_TOWN if record.kind == "locality" else MOST_PROMINENCE
    record = replace(record, prominence=min(record.prominence, most), author=node.name * (record.kind == "event"))
    entry = Entry(FIRST_REMOTE_ID + number_for(public_id) % FIRST_REMOTE_ID, REMOTE_SOURCE, record)
    source = SourceInfo(REMOTE_SOURCE, resource.source, "node", resource.credit, resource.credit_url)
    return Delivered(entry, source, resource.status, public_id, node)


def number_for(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6]) or 1


def _within(resource: Resource, region: Box) -> Resource | None:
    """Only a text may have no location, and only a text's or a district's area may reach in from outside."""
    record = resource.record
    is_a_text = record.kind in PROSE_KINDS
    may_reach_in = is_a_text or record.kind == "locality"
    inside = tuple(
        each for each in record.locations if (each.touches(region) if may_reach_in else region.contains(each.point))
    )
    if not inside and (record.locations or not is_a_text):
        return None
    return resource if inside == record.locations else replace(resource, record=replace(record, locations=inside))
