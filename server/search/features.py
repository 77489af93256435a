"""Resources as GeoJSON."""

import re
from datetime import datetime
from typing import Any, NamedTuple

import shapely

from server.catalog.reading import SourceInfo
from server.catalog.records import Record
from server.catalog.status import Status
from server.common.times import iso
from server.geo.location import Location
from server.index.prose import PROSE_KINDS, is_a_warning, site_of
from server.language.ontology import ontology
from server.language.topics import topics_among
from server.search.engine import Page, Result
from server.search.hours import opening_at
from server.search.outlines import outline_of
from server.search.query import Match
from server.search.snippets import snippet_of

Json = dict[str, Any]

_PUBLIC_ID = re.compile(r"(g?)([1-9][0-9]{0,17})")
_LABEL_OF_A_PAGE = {"news": "News", "blog": "Blog post", "classifieds": "Classified ad"}


class View(NamedTuple):
    lang: str = ""
    with_distance: bool = False
    explain: bool = False
    with_outline: bool = True


def public_id(resource: int) -> str:
    """A gazetteer place's is "g" and its GeoNames id."""
    return str(resource) if resource > 0 else f"g{-resource}"


def internal_id(text: str) -> int | None:
    found = _PUBLIC_ID.fullmatch(text)
    return found and int(found[2]) * (-1 if found[1] else 1)


def collection(page: Page, view: View, next_url: str | None = None) -> Json:
    credits = {credit["text"]: credit for result in page.results for credit in _credits(result)}
    understood = {}
    if understanding := page.understanding:
        understood = {"understood": understanding.as_json(), "related": understanding.related}
        view = view._replace(
            with_distance=view.with_distance or bool(understanding.reference or understanding.asked.position)
        )
    return {
        "type": "FeatureCollection",
        **understood,
        "features": [result_feature(result, page.at, view) for result in page.results],
        "next": next_url,
        "credits": list(credits.values()),
    }


def result_feature(result: Result, at: datetime, view: View) -> Json:
    _, location, distance, *_ = result.match
    geometry = {"type": "Point", "coordinates": _coordinates(location)} if location else None
    feature = _feature(result, at, view, geometry)
    if location and view.with_distance:
        feature["properties"]["distance"] = round(distance, 2)
    if view.with_outline and (outline := outline_of(result.match.entry.record)):
        feature["properties"]["outline"] = outline
    if result.more_from_site is not None:
        feature["properties"]["more_from_site"] = result.more_from_site
    if view.explain:
        feature["properties"]["score"] = result.score and {**result.score._asdict(), "total": result.score.total}
    return feature


def full_feature(result: Result, at: datetime, view: View) -> Json:
    entry, source = result.match.entry, result.source
    locations = entry.record.locations
    shapes = [location.geometry for location in locations]
    if len(shapes) > 1:
        all_points = all(location.wkb is None for location in locations)
        shapes = [shapely.MultiPoint(shapes) if all_points else shapely.GeometryCollection(shapes)]
    feature = _feature(result, at, view, shapely.orient_polygons(shapes[0]).__geo_interface__ if shapes else None)
    feature["properties"] |= {
        "point": _coordinates(locations[0]) if locations else None,
        "other_names": entry.record.other_names,
        "credit": credit_of(source),
        "credits": _credits(result),
    }
    if entry.record.kind in PROSE_KINDS:
        feature["properties"]["text"] = entry.record.text
    return feature


def _feature(result: Result, at: datetime, view: View, geometry: Json | None) -> Json:
    entry, source, listing = result.match.entry, result.source, result.match.listing
    record = listing.completed(entry.record) if result.also else entry.record
    identity = _identity(entry.id, result)
    is_open, changes = opening_at(listing.with_hours(record), at)
    return {
        "type": "Feature",
        "id": identity["id"],
        "geometry": geometry,
        "properties": {
            **identity,
            "kind": record.kind,
            "name": _name_in(view.lang, record),
            "label": _label(record),
            "categories": record.categories,
            "address": record.address.line,
            "distance": None,
            "open": is_open,
            "closes_at": changes.isoformat() if changes and is_open else None,
            "opens_at": changes.isoformat() if changes and not is_open else None,
            **status_properties(result.status),
            "url": record.url or None,
            "source": source.name,
            "source_id": record.source_id,
            "also": [
                {**_identity(twin.id, result), "source": other.name, "source_id": twin.record.source_id}
                | (_copy_properties(twin.record) if record.kind in PROSE_KINDS else {})
                for twin, other in result.also
            ],
            "tags": record.tags,
            **(_text_properties(result.match) if record.kind in PROSE_KINDS else {}),
            **(_event_properties(record) if record.kind == "event" else {}),
        },
    }


def _identity(resource: int, result: Result) -> Json:
    if delivered := result.delivered.get(resource):
        return {"id": delivered.public_id, "node": delivered.node._asdict()}
    return {"id": public_id(resource)}


def status_properties(status: Status) -> Json:
    return {
        "status": {key: report.value for key, report in status.items()},
        "status_reports": {
            key: {"by": report.by, "time": iso(report.time), "expires": iso(report.expires)}
            for key, report in status.items()
        },
    }


def _credits(result: Result) -> list[Json]:
    """Of a merged result every source is named, even one that asks for no credit."""
    nodes = [{"text": each.node.name, "url": each.node.url} for each in result.delivered.values()]
    if not result.also:
        return [credit_of(result.source), *nodes] if result.source.credit else nodes
    sources = (result.source, *(source for _, source in result.also))
    return [credit_of(source._replace(credit=source.credit or source.name)) for source in sources] + nodes


def _text_properties(match: Match) -> Json:
    record, feed = match.entry.record, match.entry.record.feed
    location = match.location or next(iter(record.locations), None)
    return {
        "published": record.published and iso(record.published.timestamp()),
        "language": record.language or None,
        "site": site_of(record) or None,
        "topics": topics_among(record.categories),
        "feed": feed and {"type": feed.type, "country": feed.country_code or None, "podcast": feed.podcast},
        "cancelled": record.cancelled,
        "precision": location and location.precision,
        "snippet": snippet_of(record, match.ways)._asdict(),
    }


def _copy_properties(record: Record) -> Json:
    return {"name": record.name, "url": record.url or None, "site": site_of(record) or None}


def _event_properties(record: Record) -> Json:
    return {
        "text": record.text,
        "starts": record.starts and iso(record.starts.timestamp()),
        "ends": record.ends and iso(record.ends.timestamp()),
        "author": record.author,
        "official": record.official,
        "severity": record.severity or None,
    }


def _coordinates(location: Location) -> list[float]:
    return [round(location.lon, 7), round(location.lat, 7)]


def _name_in(lang: str, record: Record) -> str:
    if not lang or record.kind == "address":
        return record.name
    language = re.split("[-_]", lang)[0].lower()
    return record.tags.get(f"name:{lang}") or record.tags.get(f"name:{language}") or record.name


def _label(record: Record) -> str:
    """What kind of thing it is, in a word or two of English."""
    if record.kind == "locality":
        place = record.tags.get("place") or next(iter(record.categories), "").removeprefix("place/")
        return "Area" if not place or "/" in place else place.capitalize()
    if record.kind == "place" and record.categories:
        return ontology().labels.get(record.categories[0], "Place")
    if (table := record.tags.get("table")) and record.source_id.startswith(f"{table}/"):  # a database's row
        return table.replace('"', "")
    if record.feed and record.feed.podcast:
        return "Podcast" if record.kind == "feed" else "Episode"
    if record.feed and record.kind != "feed":
        usual = _LABEL_OF_A_PAGE.get(record.feed.type, "Page") if record.kind == "page" else "Event"
        return "Warning" if is_a_warning(record) else usual
    return record.kind.capitalize()


def credit_of(source: SourceInfo) -> Json:
    return {"text": source.credit, "url": source.credit_url}
