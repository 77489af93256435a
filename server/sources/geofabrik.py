"""Finds a region's extract in Geofabrik's index."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

import msgspec
from django.conf import settings
from rapidfuzz import fuzz, process

from geonames import name_key
from server.common.errors import Refusal
from server.outbound.download import Declined, fetch

SUGGESTIONS = 5
LEAST_LIKENESS = 72
_OWN_HOST = "download.geofabrik.de"
_LIKE_AN_ID = re.compile("[a-z]{3}[a-z-]+")  # and not like a code or a path


class _Region(msgspec.Struct):
    id: str
    name: str = ""
    urls: dict[str, Any] = {}
    codes: list[str] = msgspec.field(default_factory=list, name="iso3166-1:alpha2")
    subdivisions: list[str] = msgspec.field(default_factory=list, name="iso3166-2")

    @property
    def path(self) -> str:
        """As in the address of its page: "europe/germany/berlin"."""
        return urlsplit(str(self.urls["pbf"])).path.strip("/").removesuffix("-latest.osm.pbf")

    @property
    def keys(self) -> set[str]:
        ends = (parts[start:] for parts in (self.id.split("/"), self.path.split("/")) for start in range(len(parts)))
        return set(map(name_key, (self.name, *self.codes, *self.subdivisions, *map("".join, ends))))


class _Feature(msgspec.Struct):
    properties: _Region


class _Index(msgspec.Struct):
    features: list[_Feature]


def extract_url(wanted: str) -> str:
    url = urlsplit(urljoin(f"{settings.GEOFABRIK_URL}/", _region(wanted).urls["pbf"]))
    # A mirror serves Geofabrik's index as it is.
    return f"{settings.GEOFABRIK_URL}{url.path}" if url.hostname == _OWN_HOST else url.geturl()


def region_id(wanted: str) -> str:
    """The index is not fetched for what looks like an id, nor needed: loading will say what is wrong."""
    if not _LIKE_AN_ID.fullmatch(wanted):
        with suppress(Refusal):
            return _region(wanted).id
    return wanted


def _region(wanted: str) -> _Region:
    regions = [feature.properties for feature in _index().features if feature.properties.urls.get("pbf")]
    key = name_key(wanted)
    found = [each for each in regions if each.id == wanted] or [each for each in regions if key and key in each.keys]
    if len(found) > 1:
        raise Refusal(f'"{wanted}" fits several regions. Choose one: {_listed(found)}.')
    if not found:
        names = {number: name_key(each.name or each.id) for number, each in enumerate(regions)}
        alike = process.extract(key, names, scorer=fuzz.WRatio, limit=SUGGESTIONS, score_cutoff=LEAST_LIKENESS)
        hint = f"Did you mean {_listed([regions[number] for *_, number in alike])}?"
        raise Refusal(
            f'Geofabrik has no region "{wanted}". {hint if alike else f"{settings.GEOFABRIK_URL} lists them."}'
        )
    return found[0]


def _listed(regions: list[_Region]) -> str:
    return " or ".join(f"geofabrik:{region.id}" for region in regions)


def _index() -> _Index:
    base: str = settings.GEOFABRIK_URL
    try:
        try:
            text = fetch(f"{base}/index-v1-nogeom.json", trusted=base)
        except Declined:  # a mirror may have only the full one, which is eight times the size
            text = fetch(f"{base}/index-v1.json", trusted=base)
        return msgspec.json.decode(text, type=_Index)
    except Refusal as refusal:
        raise Refusal(f"The list of regions could not be fetched from {base}. {refusal}") from refusal
    except msgspec.DecodeError as error:
        raise Refusal(f"{base} did not answer with Geofabrik's list of regions.") from error
