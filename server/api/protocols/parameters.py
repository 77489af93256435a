"""Reads a query string. A serializer would cost more than the search does."""

import math
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from urllib.parse import parse_qsl

from django.http import HttpRequest

from server.common.errors import Refusal
from server.geo.box import Box, Point, wrap_longitude

MOST_LANGUAGES = 10
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})((?:[-_][a-z0-9]{1,8})*)\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?\s*", re.IGNORECASE)
_COUNTRY = re.compile("[A-Z]{2}")


class Parameters:
    """An empty value is the same as none. Of several, the last counts unless all are asked for."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        query = request.META.get("QUERY_STRING", "")
        if not query.isascii():  # unescaped, as curl sends it
            query = query.encode("latin-1", "replace").decode(errors="replace")
        self.pairs = parse_qsl(query.replace("%00", "+"))
        self._last: dict[str, str] = dict(self.pairs)

    def __contains__(self, name: str) -> bool:
        return name in self._last

    def text(self, name: str, default: str = "") -> str:
        return self._last.get(name, default).strip()

    def each(self, name: str) -> list[str]:
        """Whether it is repeated or has commas."""
        if name not in self._last:
            return []
        return [part.strip() for key, value in self.pairs if key == name for part in value.split(",") if part.strip()]

    def flag(self, name: str, *, default: bool = False) -> bool:
        return self._last[name].strip().lower() not in ("0", "false") if name in self._last else default

    def number(
        self, name: str, default: float | None = None, least: float = -math.inf, most: float = math.inf
    ) -> float:
        if name not in self._last:
            if default is None:
                raise Refusal(f"Parameter '{name}' is missing.")
            return default
        number = _number(self._last[name], name)
        if not least <= number <= most:
            limits = f"at least {least:g}" if most == math.inf else f"between {least:g} and {most:g}"
            raise Refusal(f"Parameter '{name}' must be {limits}.")
        return number

    def whole_number(self, name: str, default: int, least: float = -math.inf) -> int:
        number = self.number(name, default, least)
        if number != int(number):
            raise Refusal(f"Parameter '{name}' must be a whole number.")
        return int(number)

    def one_of(self, name: str, choices: Collection[str], default: str = "") -> str:
        value = self.text(name, default)
        if value != default and value not in choices:
            raise Refusal(f"Parameter '{name}' must be one of: {', '.join(choices)}.")
        return value

    def some_of(self, name: str, choices: Collection[str]) -> frozenset[str]:
        values = frozenset(map(str.lower, self.each(name)))
        if not values.issubset(choices):
            raise Refusal(f"Parameter '{name}' must be among: {', '.join(choices)}.")
        return values

    def position(self) -> Point:
        """A map that has been dragged round the world gives longitudes past ±180°."""
        return Point(wrap_longitude(self.number("lon", None, -720, 720)), self.number("lat", None, -90, 90))

    def numbers(self, name: str, counts: Collection[int]) -> list[float]:
        numbers = [_number(part, name) for part in self.text(name).split(",")]
        if len(numbers) not in counts:
            raise Refusal(f"Parameter '{name}' must be four numbers with commas between them.")
        return numbers

    def countries(self, name: str) -> frozenset[str]:
        codes = frozenset(map(str.upper, self.each(name)))
        if not all(map(_COUNTRY.fullmatch, codes)):
            raise Refusal(f"Parameter '{name}' takes codes of two letters, such as FI.")
        return codes

    def languages(self, name: str) -> tuple[str, ...]:
        """The best liked first: the parameter's, or else the header's."""
        return _languages_in(self.text(name) or self.request.META.get("HTTP_ACCEPT_LANGUAGE", ""))

    def refuse_all_but(self, known: Collection[str]) -> None:
        if unknown := [name for name in self._last if name not in known]:
            raise Refusal(f"Unknown query parameter '{unknown[0][:40]}'. These are known: {', '.join(known)}.")


def box_between(edges: Sequence[float], name: str) -> Box:
    """A map that is zoomed out shows more than the world."""
    west, south, east, north = edges
    if south > north or south > 90 or north < -90:
        raise Refusal(f"Parameter '{name}' must be west,south,east,north, with south not above north.")
    west, east = (-180, 180) if east - west >= 360 else (wrap_longitude(west), wrap_longitude(east))
    return Box(west, max(south, -90), east, min(north, 90))


def _number(text: str, name: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Refusal(f"Parameter '{name}' must be a number.")
    return number


@lru_cache(maxsize=64)
def _languages_in(text: str) -> tuple[str, ...]:
    """Each is followed by its language alone, as "sv-FI" is by "sv"."""
    stated = filter(None, (_LANGUAGE.fullmatch(" ".join(each.split())) for each in text.split(",")[:MOST_LANGUAGES]))
    liked = sorted((each for each in stated if float(each[3] or 1)), key=lambda each: -float(each[3] or 1))
    return tuple(dict.fromkeys(code for each in liked for code in (each[1].lower() + each[2], each[1].lower())))
