"""Finds the loaded boundary that a warning's code stands for, and what a code says without one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from django.db.models import Q

from server.accounts.viewers import Viewer
from server.catalog import reading
from server.catalog.models import AreaCodes, Source
from server.catalog.records import decode
from server.common.locks import writing
from server.geo.location import Location
from server.sources.feeds.dialects import plain_key
from server.sources.feeds.items import digest

Code = tuple[str, str]

# The names that warnings, and the files of boundaries that their agencies publish, have for each scheme.
_SCHEMES = {
    name: scheme
    for scheme, names in {
        "emma": "emma emmaid",
        "nuts": "nuts nutsid nutscode nuts1 nuts2 nuts3 refnuts refnuts1 refnuts2 refnuts3",
        "ugc": "ugc statezone",
        "same": "same fips fips6 geoid nistfipscode",
        "warncellid": "warncellid",
    }.items()
    for name in names.split()
}
# A polygon's and a multipolygon's WKB, as a stored record spells their first bytes.
_HAS_AN_AREA = Q(record__contains='"AQMAAA') | Q(record__contains='"AQYAAA')
# With their FIPS numbers, which SAME codes hold, and their letters, with which UGC codes begin.
_US_STATES = re.findall(
    r"(\d\d) (\w\w) ([^,]+)",
    "01 AL Alabama, 02 AK Alaska, 04 AZ Arizona, 05 AR Arkansas, 06 CA California, 08 CO Colorado, 09 CT Connecticut,"
    " 10 DE Delaware, 11 DC District of Columbia, 12 FL Florida, 13 GA Georgia, 15 HI Hawaii, 16 ID Idaho,"
    " 17 IL Illinois, 18 IN Indiana, 19 IA Iowa, 20 KS Kansas, 21 KY Kentucky, 22 LA Louisiana, 23 ME Maine,"
    " 24 MD Maryland, 25 MA Massachusetts, 26 MI Michigan, 27 MN Minnesota, 28 MS Mississippi, 29 MO Missouri,"
    " 30 MT Montana, 31 NE Nebraska, 32 NV Nevada, 33 NH New Hampshire, 34 NJ New Jersey, 35 NM New Mexico,"
    " 36 NY New York, 37 NC North Carolina, 38 ND North Dakota, 39 OH Ohio, 40 OK Oklahoma, 41 OR Oregon,"
    " 42 PA Pennsylvania, 44 RI Rhode Island, 45 SC South Carolina, 46 SD South Dakota, 47 TN Tennessee, 48 TX Texas,"
    " 49 UT Utah, 50 VT Vermont, 51 VA Virginia, 53 WA Washington, 54 WV West Virginia, 55 WI Wisconsin, 56 WY Wyoming",
)
_STATE_BY_CODE = {code: name for *codes, name in _US_STATES for code in codes}
_US_TERRITORIES = {"60": "AS", "66": "GU", "69": "MP", "72": "PR", "78": "VI"}
# How the UGC and SAME codes of the oceans and the Great Lakes begin.
_AT_SEA = re.compile(r"ugc:(A[MN]|GM|L[CEHMOS]|P[HKMSZ]|SL)|same:(5[789]|6[15]|7[357]|9[1-8])")


class Boundaries:
    """Only those that `viewer` may see."""

    def __init__(self, viewer: Viewer) -> None:
        self._sources = Source.objects.filter(
            type__in=("file", "osm"), visibility__in=viewer.value, loaded_at__isnull=False
        )

    @cached_property
    def version(self) -> str:
        return digest([(source.pk, source.loaded_at) for source in self._by_source])

    @cached_property
    def _by_source(self) -> dict[Source, dict[str, list[int]]]:
        return {source: codes for source in self._sources.order_by("loaded_at") if (codes := _codes_of(source))}

    @cached_property
    def _resources(self) -> dict[str, list[int]]:
        return {key: ids for codes in self._by_source.values() for key, ids in codes.items()}

    def outline(self, codes: Sequence[Code]) -> tuple[tuple[Location, ...], bool]:
        """By the scheme that covers most of the area, and whether that is all of it."""
        by_scheme: dict[str, list[list[int]]] = defaultdict(list)
        for key in dict.fromkeys(_key(*code) for code in codes):
            by_scheme[key.partition(":")[0]].append(self._resources.get(key, []))
        best = max(by_scheme.values(), key=lambda found: sum(map(bool, found)) / len(found), default=list[list[int]]())
        entries = sorted(reading.entries([id for ids in best for id in ids]), key=lambda entry: entry.id)
        return tuple(location for entry in entries for location in entry.record.locations), bool(best) and all(best)


def country_in(codes: Sequence[Code]) -> str:
    for scheme, code in (_key(*each).split(":", 1) for each in codes):
        if scheme in ("emma", "nuts"):
            return {"EI": "IE", "EL": "GR", "UK": "GB"}.get(code[:2], code[:2])
        if scheme in ("ugc", "same"):
            return code[:2] if code[:2] in _US_TERRITORIES.values() else _US_TERRITORIES.get(code[:2], "US")
    return ""


def is_at_sea(codes: Sequence[Code]) -> bool:
    return bool(codes) and all(_AT_SEA.match(_key(*each)) for each in codes)


def states_in(codes: Sequence[Code]) -> list[str]:
    keys = [_key(*code).split(":", 1) for code in codes]
    states = (_STATE_BY_CODE.get(code[:2]) for scheme, code in keys if scheme in ("ugc", "same"))
    return list(dict.fromkeys(filter(None, states)))


def _key(scheme: str, code: str) -> str:
    scheme, code = _SCHEMES.get(plain_key(scheme), plain_key(scheme)), code.strip().upper().removesuffix(".0")
    if scheme == "same" and len(code) <= 6:
        code = code.zfill(5)[-5:]  # a sixth digit in front is for a part of the county
    elif scheme == "ugc" and len(code) == 5:
        code = f"{code[:2]}Z{code[2:]}"  # the weather service's own file of zones leaves out the Z
    return f"{scheme}:{code}"


def _codes_of(source: Source) -> dict[str, list[int]]:
    if known := AreaCodes.objects.filter(source=source, loaded_at=source.loaded_at).first():
        return dict(known.resources)
    found = defaultdict(list)
    for id, text in source.resources.filter(_HAS_AN_AREA).values_list("id", "record").iterator():
        for key in set(_keys_in(decode(text).tags, source.options.get("area_codes", ""))):
            found[key].append(id)
    with writing():
        AreaCodes.objects.update_or_create(source=source, defaults={"loaded_at": source.loaded_at, "resources": found})
    return found


def _keys_in(tags: Mapping[str, str], chosen: str) -> Iterator[str]:
    columns = {plain_key(name): value for name, value in tags.items()}
    scheme, _, column = chosen.partition("=")
    if chosen and plain_key(column) in columns:
        yield _key(scheme, columns[plain_key(column)])
    yield from (_key(name, value) for name, value in columns.items() if name in _SCHEMES)
    if "code" in columns and plain_key(columns.get("type", "")) in _SCHEMES:  # as in MeteoAlarm's file
        yield _key(columns["type"], columns["code"])
