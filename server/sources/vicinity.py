"""Where the operator says that a source is: its country, and the circle around a town to which it is limited."""

import re
from typing import NamedTuple

from server.common.errors import Refusal
from server.enrich.towns import country_called, towns_called
from server.geo.box import Box, Point
from server.search.coordinates import position_in
from server.search.world import gazetteer
from server.sources.options import Options

USUAL_METRES = 20_000
LEAST_METRES, MOST_METRES = 100, 2_000_000
_METRES = {"m": 1.0, "km": 1_000.0, "mi": 1_609.344}


class Vicinity(NamedTuple):
    name: str
    centre: Point
    metres: float


def vicinity_of(options: Options, within: Box | None = None) -> Vicinity | None:
    """Of towns with the same name, the largest is meant, unless another lies `within` the data."""
    if not options.around:
        if options.radius:
            raise Refusal("--radius needs --around TOWN.")
        return None
    metres = _metres(options.radius) if options.radius else USUAL_METRES
    if point := position_in(options.around):
        return Vicinity(options.around, point, metres)
    towns = towns_called(options.around)
    if not towns:
        alike = " or ".join(f'"{town.name}"' for town in gazetteer().nearly_named(options.around))
        hint = f"Did you mean {alike}?" if alike else "--around also takes LAT,LON."
        raise Refusal(f'No town is called "{options.around}". {hint}')
    town = next((town for town in towns if within and within.contains((town.lon, town.lat))), towns[0])
    return Vicinity(f"{town.name} ({town.country_code})", Point(town.lon, town.lat), metres)


def country_code_of(options: Options) -> str:
    country = country_called(options.country) if options.country else None
    if options.country and country is None:
        raise Refusal(f'No country is called "{options.country}". --country also takes a code, as in DE.')
    return country.country_code if country else ""


def _metres(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:[.,]\d{1,2})?) ?(m|km|mi)?", text.lower())
    metres = float(found[1].replace(",", ".")) * _METRES[found[2] or "m"] if found else 0
    if not LEAST_METRES <= metres <= MOST_METRES:
        raise Refusal(f"--radius takes {LEAST_METRES}m to {MOST_METRES // 1000}km. Give the unit, as in 25km.")
    return metres
