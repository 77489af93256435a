"""Input of any size. None repeats itself, which a cache would make cheap."""

import io
import zipfile
from random import Random
from typing import Any

import numpy as np

Json = dict[str, Any]

_WORDS = "the council said that a new library and school will open near the harbour after heavy rain last week".split()  # noqa: SIM905
_TOWNS = ("Helsinki", "Paris", "Springfield", "London", "Tampere", "New York", "Berlin", "San Jose")
_random = Random(0)


def prose(characters: int) -> str:
    sentences = [
        f"{' '.join(_random.choices(_WORDS, k=9)).capitalize()}, {_name()} said in {_random.choice(_TOWNS)}. "
        for _ in range(characters // 40 + 1)
    ]
    return "".join(sentences)[:characters]


def query(words: int) -> str:
    return " ".join(_random.sample([*_WORDS, "cafe", "open", "sushi", "cheap", "park"] * 3, words))


def positions(count: int) -> list[Json]:
    start = _random.randrange(10**9, 16 * 10**8)
    return [{"lat": 60 + step / 1e6, "lon": 24.9, "time": start + step, "speed": 3} for step in range(count)]


def gpx(count: int) -> str:
    points = (f'<trkpt lat="{fix["lat"]}" lon="24.9"><time>{fix["time"]}</time></trkpt>' for fix in positions(count))
    return f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>"


def coast(vertices: int) -> Json:
    """As jagged at every scale, around a country 900 km long."""
    turns, waves = np.linspace(0, 2 * np.pi, vertices - 1, endpoint=False), np.arange(1, vertices // 2)
    phases = np.random.default_rng(0).random(len(waves))
    noise = np.fft.irfft([0, *np.exp(2j * np.pi * phases) / waves**1.2], len(turns))
    reach = 4 * (1 + 0.15 * noise / noise.std())
    ring = np.column_stack([20 + reach * np.cos(turns), 50 + reach * np.sin(turns)]).round(6).tolist()
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}


def scribble(vertices: int) -> Json:
    ring = (np.random.default_rng(0).random((vertices - 1, 2)) / 100).round(7).tolist()
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}


def circles(count: int) -> list[Json]:
    return [{"name": _name(), "area": {"type": "Point", "coordinates": _spot()}, "radius": 100} for _ in range(count)]


def table(rows: int) -> str:
    return "name,lon,lat\n" + "".join("{},{},{}\n".format(_name(), *_spot()) for _ in range(rows))


def feed(entries: int) -> str:
    items = (
        f"<item><guid>{_name()}</guid><title>{prose(60)}</title><description>{prose(400)}</description></item>"
        for _ in range(entries)
    )
    return f'<rss version="2.0"><channel><title>News</title>{"".join(items)}</channel></rss>'


def page(firms: int) -> str:
    entries = (
        f'<div><h3><a href="/{_name()}">{_name()} Bakery</a></h3><p>{prose(200)}</p>'
        f"<p>{number + 1} {_name()} Street, Springfield, IL 62701</p></div>"
        for number in range(firms)
    )
    return f"<html><head><title>Bakeries</title></head><body>{''.join(entries)}</body></html>"


def grid(cells: int) -> str:
    rows = "".join(f"<tr><td><b>{_random.randrange(10_000)}</b></td></tr>" for _ in range(cells))
    return page(1).replace("</body>", f"<table>{rows}</table></body>")


def document(paragraphs: int) -> bytes:
    import docx

    written, file = docx.Document(), io.BytesIO()
    last = written.add_paragraph()
    for _ in range(paragraphs):
        last.insert_paragraph_before(prose(100))
    written.save(file)
    return file.getvalue()


def bomb(member: str, megabytes: int) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(member, bytes(megabytes * 1_000_000))
    return file.getvalue()


def _name() -> str:
    return "".join(_random.choice("bdfgklmnprstv") + _random.choice("aeiou") for _ in range(4)).capitalize()


def _spot() -> list[float]:
    return [round(24 + _random.random(), 6), round(60 + _random.random(), 6)]
