"""Values that parsers forget, and ways to put them into input that is otherwise sound."""

import json
import re
from random import Random
from typing import Any

NUMBERS: list[float] = [
    *(0, -1, 1, 0.5, -0.0, 24, 60, 90, -90, 180, -180, 360, 1e-9, 5e-324, 1e7, 1e12, 1e19, 1e308, -1e308),
    *(2**31, 2**53, 2**63, -(2**63) - 1, 2**64, 10**400, 253_402_300_800, float("nan"), float("inf"), -float("inf")),
]
NUMERALS = [*map(str, NUMBERS), "1e999", "9" * 5_000, "²", "٣", "①", "1_0", "0x10", "-", "1,5", "00", "99", "9999"]
TIMES = [
    *("0000-00-00T00:00:00Z", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "9999-12-31T23:59:59Z"),
    *("1900-01-02T00:00:00Z", "8999-12-31T23:59:59Z", "1970-01-01T00:00:00Z", "2024-02-30T24:00:60+99:99"),
    *("00010101T000000", "99991231T235959Z", "99991231", "2024-03-31T03:30:00", "24:00", "P9999999D", "-P1D"),
]
TEXTS = [
    *(
        "",
        " ",
        "\0",
        "a\0b",
        "\ud800",
        "a\udfffb",
        "\r\n",
        "\ufffe",
        "\u202e",
        "\u0301",
        "İ",
        "ß",
        "ﷺ",
        "ǅ",
        "😀",
        "中",
    ),
    *('"', "'", "*", "%", "%zz", "\\", "{", "{0}", "%s", "/", "..", ",", ":", ";", "-", "<", "&#0;", "&#xD800;", "]]>"),
    *("&#" + "9" * 5_000 + ";", "NEAR(", "a OR", "null", "true", "x" * 300, "http://[", "//[::1", "http://127.0.0.1:x"),
]
_LONGITUDES = (-180, 180, 179.9999999, -179.9999999, 0, 90, -90, 170, -170, 360, -360, 181, 24.94, 24.9400001, 24.95)
_LATITUDES = (-90, 90, 89.9999999, -89.9999999, 0, 1e-300, 45, -45, 60.17, 60.1700001, 60.18)
_DEPTHS = {"Point": 0, "MultiPoint": 1, "LineString": 1, "MultiLineString": 2, "Polygon": 2, "MultiPolygon": 3}
_NESTING = re.compile(r'"nested (\d+)"')
_PIECE = re.compile(r"\d[\d:.TZ+-]*|\w+|\W")


def text(random: Random) -> str:
    return random.choice(random.choice((TEXTS, TEXTS, NUMERALS, TIMES)))


def value(random: Random) -> Any:
    """Of any JSON type. Some nest to just short of where Python gives up, so that only a later step fails."""
    nested = f"nested {random.choice((100, random.randrange(800, 1_000), 5_000))}"
    others: tuple[Any, ...] = (None, True, [], {}, [None], [[]], {text(random): text(random)}, nested)
    return random.choice((text(random), random.choice(NUMBERS), random.choice(others)))


def position(random: Random) -> list[float]:
    return [random.choice(_LONGITUDES), random.choice(_LATITUDES)]


def geometry(random: Random) -> dict[str, Any]:
    """GeoJSON that is well formed, but may have no extent, cross itself, or go round the Earth or a pole."""
    kind = random.choice([*_DEPTHS, "Polygon", "GeometryCollection"])
    if kind == "GeometryCollection":
        return {"type": kind, "geometries": [geometry(random) for _ in range(random.randrange(3))]}
    corners = [position(random) for _ in range(random.randint(1, 5))]

    def coordinates(depth: int) -> Any:
        if depth == 0:
            return random.choice(corners)
        parts = [coordinates(depth - 1) for _ in range(random.choice((3, 4, 3, 5, 0) if depth == 1 else (1, 2, 1, 0)))]
        return parts + parts[:1] if depth == 1 and "Polygon" in kind else parts

    return {"type": kind, "coordinates": coordinates(_DEPTHS[kind])}


def as_json(content: Any) -> bytes:
    return _NESTING.sub(lambda found: "[" * int(found[1]) + "]" * int(found[1]), json.dumps(content)).encode()


def as_bytes(content: str) -> bytes:
    return content.encode(errors="surrogatepass")


def spoilt(random: Random, content: Any) -> Any:
    """A copy of a JSON value, with one part changed, renamed or left out. Now and then, with many changed."""
    if isinstance(content, dict | list) and random.random() < 0.15:
        return smeared(random, content, random.choice(TEXTS[:8]), random.choice(NUMBERS))
    if isinstance(content, dict) and "coordinates" in content and random.random() < 0.5:
        return geometry(random)
    if isinstance(content, dict | list | tuple) and content and random.random() < 0.95:
        copy: Any = dict(content) if isinstance(content, dict) else list(content)
        key = random.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
        chance = random.random()
        if chance < 0.9:
            copy[key] = spoilt(random, copy[key])
        elif chance < 0.95 and isinstance(copy, dict):
            copy[text(random)] = copy[key]
        else:
            del copy[key]
        return copy
    if random.random() < 0.3:
        return value(random)
    if isinstance(content, str):
        return garbled(random, content) if random.random() < 0.5 else text(random)
    return random.choice(NUMBERS)


def smeared(random: Random, content: Any, text: str, number: float) -> Any:
    """A copy of a JSON value, in which a third of the texts end in this one, and a third of the numbers are this."""
    if isinstance(content, dict):
        return {key: smeared(random, each, text, number) for key, each in content.items()}
    if isinstance(content, list):
        return [smeared(random, each, text, number) for each in content]
    return content if random.random() < 2 / 3 else content + text if isinstance(content, str) else number


def garbled(random: Random, content: str, times: int = 1) -> str:
    """With some words, numbers or signs replaced, dropped, moved, or repeated until a pattern would backtrack."""
    pieces = _PIECE.findall(content) or [""]
    numbers = [at for at, piece in enumerate(pieces) if piece[:1].isdigit()]
    for _ in range(times):
        at, chance = random.randrange(len(pieces)), random.random()
        if chance < 0.35 and numbers:
            at = random.choice(numbers)
            pieces[at] = random.choice(TIMES if len(pieces[at]) > 7 and "." not in pieces[at] else NUMERALS)
        elif chance < 0.7:
            pieces[at] = random.choice(("", pieces[at])) + text(random)
        elif chance < 0.9:
            pieces[at] = random.choice(("", random.choice(pieces)))
        else:
            pieces[at] = ("".join(pieces[at : at + random.randint(1, 4)])[:20] * random.choice((30, 5_000)))[:20_000]
    return "".join(pieces)
