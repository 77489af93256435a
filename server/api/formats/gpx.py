"""GPX 1.1 waypoints."""

from server.api.formats.found import Found, summary_of, title_of
from server.common.xml import document, node


def write(found: Found) -> bytes:
    waypoints = (
        node(
            "wpt",
            node("name", title_of(feature)),
            node("desc", summary_of(feature)),
            node("src", feature["properties"]["source"]),
            node("link", href=found.link_to(feature)),
            node("type", feature["properties"]["label"]),
            lon=f"{feature['geometry']['coordinates'][0]:.7f}",
            lat=f"{feature['geometry']['coordinates'][1]:.7f}",
        )
        for feature in found.located
    )
    about = node("metadata", node("name", found.title), node("desc", found.credits))
    return document(
        node("gpx", about, *waypoints, xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="Hereabouts")
    )
