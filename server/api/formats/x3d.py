"""An X3D scene in which results stand as pillars, the first the tallest. Metres: x is east, y up and z south."""

import math
from xml.etree.ElementTree import Element

from pyproj import Proj

from server.api.formats.found import Found, title_of
from server.common.xml import document, node
from server.search.features import Json

SMALLEST_SCENE_METRES = 100
TALLEST, THICKNESS, LETTERS = 0.5, 0.015, 0.04  # as shares of the scene's radius
PILLAR_COLOUR, FIRST_COLOUR, GROUND_COLOUR = "0.04 0.42 0.36", "0.76 0.25 0.05", "0.95 0.94 0.91"


def write(found: Found) -> bytes:
    features = found.located
    lon, lat = features[0]["geometry"]["coordinates"] if features else (0, 0)
    flatten = Proj(proj="aeqd", lon_0=lon, lat_0=lat, ellps="WGS84")
    spots = [flatten(*feature["geometry"]["coordinates"]) for feature in features]
    radius = max([SMALLEST_SCENE_METRES, *(math.hypot(*spot) for spot in spots)])
    head = node(
        "head",
        node("meta", name="title", content=found.title),
        node("meta", name="rights", content=found.credits),
        node("meta", name="geo.position", content=f"{lat};{lon}"),  # of the scene's origin
    )
    scene = node(
        "Scene",
        node("NavigationInfo", type='"EXAMINE" "ANY"', speed=f"{radius / 5:.1f}"),
        node("Background", skyColor="0.8 0.9 0.95"),
        node("Viewpoint", position=f"0 {1.6 * radius:.1f} {2.4 * radius:.1f}", orientation="1 0 0 -0.55"),
        node("Shape", _painted(GROUND_COLOUR), node("Box", size=f"{2.2 * radius:.1f} 0.1 {2.2 * radius:.1f}")),
        *(
            _pillar(feature, rank, spot, radius * TALLEST * (1 - rank / len(features)), radius, found)
            for rank, (feature, spot) in enumerate(zip(features, spots, strict=True))
        ),
    )
    return document(node("X3D", head, scene, profile="Immersive", version="3.3"))


def _pillar(feature: Json, rank: int, spot: tuple[float, float], height: float, radius: float, found: Found) -> Element:
    title = f"{rank + 1}. {title_of(feature)}"
    column = node("Cylinder", height=f"{height:.2f}", radius=f"{radius * THICKNESS:.2f}")
    text = node("Text", node("FontStyle", size=f"{radius * LETTERS:.1f}", justify='"MIDDLE"'), string=_quoted(title))
    label = node("Billboard", node("Shape", _painted("0 0 0"), text), axisOfRotation="0 0 0")
    placed = node(
        "Transform",
        node("Shape", _painted(PILLAR_COLOUR if rank else FIRST_COLOUR), column),
        node("Transform", label, translation=f"0 {height / 2 + radius * LETTERS:.2f} 0"),
        translation=f"{spot[0]:.2f} {height / 2:.2f} {-spot[1]:.2f}",
    )
    return node("Anchor", placed, description=title, url=_quoted(found.link_to(feature)))


def _painted(colour: str) -> Element:
    return node("Appearance", node("Material", diffuseColor=colour))


def _quoted(text: str) -> str:
    """X3D has a quoting of its own, inside XML's."""
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))
