"""An Atom feed with GeoRSS points."""

from xml.etree.ElementTree import Element

from server.api.formats.found import Found, summary_of, title_of
from server.common.times import iso
from server.common.xml import document, node
from server.search.features import Json

# Readers show an entry again when its date changes, and a place has no date of its own.
UNDATED = iso(0)


def write(found: Found) -> bytes:
    following = found.collection["next"]
    feed = node(
        "feed",
        node("id", found.url),
        node("title", found.title),
        node("updated", iso(found.at.timestamp())),
        node("author", node("name", "Hereabouts")),
        node("rights", found.credits),
        node("link", rel="self", href=found.url),
        node("link", rel="next", href=following) if following else None,
        *(_entry(feature, found) for feature in found.collection["features"]),
        xmlns="http://www.w3.org/2005/Atom",
        **{"xmlns:georss": "http://www.georss.org/georss"},
    )
    return document(feed)


def _entry(feature: Json, found: Found) -> Element:
    properties, geometry = feature["properties"], feature["geometry"]
    return node(
        "entry",
        node("id", found.link_to(feature)),
        node("title", title_of(feature)),
        node("updated", properties.get("published") or properties.get("starts") or UNDATED),
        node("link", href=found.link_to(feature)),
        node("summary", summary_of(feature)),
        *(node("category", term=category) for category in properties["categories"]),
        node("georss:point", "{1:.7f} {0:.7f}".format(*geometry["coordinates"])) if geometry else None,
    )
