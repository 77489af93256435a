"""Finds data sets by keyword in an open-data catalogue: a CKAN portal, or DCAT as JSON, RDF/XML or Turtle."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlencode, urljoin, urlsplit

from server.common.errors import Refusal
from server.language.tokens import phrase, words
from server.outbound.download import Declined, fetch
from server.outbound.policy import checked_url
from server.sources import addresses, formats

MOST_RESULTS = 20
MOST_PAGES = 50
LONGEST_NAME = 60
# The best first: those that state their CRS and their columns.
LOADABLE = {
    "GeoJSON": "geo\\+?json", "GeoPackage": "gpkg|geopackage", "GeoParquet": "parquet", "Shapefile": "shp|shapefile",
    "OSM": "pbf|osm", "GTFS": "gtfs", "CSV": "csv|tsv", "Spreadsheet": "xlsx?|ods|excel|spreadsheet(ml)?",
    "KML": "km[lz]", "GPX": "gpx", "ZIP": "zip", "JSON": "json",
}  # fmt: skip
_USUAL_PLACES = ("data.json", "catalog.rdf", "catalog.ttl")

Node = dict[str, Any]


class DataSet(NamedTuple):
    title: str
    publisher: str
    licence: str
    format: str
    url: str

    @property
    def name(self) -> str:
        return phrase(self.title).replace(" ", "-")[:LONGEST_NAME].strip("-")


def find(catalogue: str, keywords: str) -> list[DataSet]:
    """Those that have a file which can be loaded, each with its best one."""
    checked_url(catalogue := catalogue.strip(), trusted=catalogue)
    portal = re.split(r"/api/|/dataset\b", catalogue.partition("?")[0])[0].rstrip("/")
    is_a_file = bool(re.search(r"\.(json|jsonld|rdf|xml|ttl|n3)$", urlsplit(catalogue).path))
    found = None if is_a_file else _search_ckan(portal, keywords)
    for url in [catalogue] if is_a_file else [catalogue, *(f"{portal}/{place}" for place in _USUAL_PLACES)]:
        found = _search_dcat(url, keywords) if found is None else found
    if found is None:
        raise Refusal("There is no CKAN portal or DCAT catalogue at that address.")
    return found[:MOST_RESULTS]


def _search_ckan(portal: str, keywords: str) -> list[DataSet] | None:
    url = f"{portal}/api/3/action/package_search?{urlencode({'q': keywords, 'rows': 5 * MOST_RESULTS})}"
    try:
        packages = json.loads(fetch(url, trusted=portal))["result"]["results"]
    except (Declined, ValueError, LookupError, TypeError, RecursionError):
        return None
    graph = _Graph(packages)
    return [found for package in graph.nodes(packages) if (found := graph.data_set(package, portal))]


def _search_dcat(first_page: str, keywords: str) -> list[DataSet] | None:
    found, url, seen = list[DataSet](), first_page, set[str]()
    while url not in seen and len(seen) < MOST_PAGES and len(found) < MOST_RESULTS:
        try:
            graph = _Graph(_document(fetch(url, trusted=first_page), url))
        except Declined:
            return found if seen else None
        described = [node for node in graph.all if graph.values(node, "distribution")]
        if not described and not seen:
            return [] if any(_local(key) == "dataset" for node in graph.all for key in node) else None
        seen.add(url)
        for node in described:
            about = phrase(" ".join(graph.texts(node, "title", "description", "keyword")))
            if all(word in about for word in words(keywords)) and (data_set := graph.data_set(node, first_page)):
                found.append(data_set)
        links = (link for node in graph.all for link in graph.texts(node, "nextPage", "next"))
        url = urljoin(url, next(links, url))
    return sorted(found, key=lambda each: -sum(word in phrase(each.title) for word in words(keywords)))


def _document(body: bytes, url: str) -> Any:
    """As JSON. JSON-LD is not given to rdflib, which would fetch its contexts unguarded."""
    found = formats.format_of_head(body[: formats.HEAD_BYTES])
    if found in ("rdf", "text"):
        import rdflib

        with suppress(Exception):  # its parsers have no error type in common
            graph = rdflib.Graph().parse(data=body, format="xml" if found == "rdf" else "turtle", publicID=url)
            return json.loads(graph.serialize(format="json-ld"))
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    return None


def _local(key: str) -> str:
    return re.split("[:/#]", key)[-1]


class _Graph:
    """Reads JSON by the last part of each key, so that CKAN, data.json and any form of JSON-LD look alike."""

    def __init__(self, document: Any) -> None:
        self.all = list(self._walk(document))
        self._by_id = {str(node["@id"]): node for node in self.all if "@id" in node and len(node) > 1}

    def data_set(self, node: Node, base: str) -> DataSet | None:
        offers = [
            (rank, url, name, file)
            for file in self.nodes(self.values(node, "distribution", "resources"))
            for url in self._links(file, base)
            for described in [" ".join([*self.texts(file, "format", "mediaType", "mimetype"), url.rpartition(".")[2]])]
            for rank, (name, pattern) in enumerate(LOADABLE.items())
            if re.search(rf"\b({pattern})\b", described, re.IGNORECASE)
        ]
        if not offers:
            return None
        _, url, name, file = min(offers, key=lambda offer: offer[:2])
        licences = (*self.texts(node, "license_title", "license", "license_id"), *self.texts(file, "license"))
        title, publisher = self.texts(node, "title", "name"), self.texts(node, "publisher", "organization")
        return DataSet(next(title, url), next(publisher, ""), next(iter(licences), ""), name, url)

    def values(self, node: Node, *names: str) -> list[Any]:
        found = [value for name in names for key, value in node.items() if _local(key) == name]
        return [each for value in found for each in (value if isinstance(value, list) else [value])]

    def nodes(self, values: Any) -> Iterator[Node]:
        for value in values if isinstance(values, list) else ():
            node = self._by_id.get(str(value.get("@id") if isinstance(value, dict) else value), value)
            if isinstance(node, dict):
                yield node

    def texts(self, node: Node, *names: str) -> Iterator[str]:
        for value in self.values(node, *names):
            for inner in self.nodes([value]) if isinstance(value, dict) else ():
                # The last choice is for a text in several languages, as some portals give titles.
                labels = [*self.values(inner, "@value", "title", "name", "label", "value", "@id"), *inner.values()]
                plain = (each.get("@value") if isinstance(each, dict) else each for each in labels)
                value = next(filter(None, plain), "")
            if isinstance(value, str) and value.strip():
                yield " ".join(value.split())

    def _links(self, file: Node, base: str) -> Iterator[str]:
        """A catalogue must not lead the operator to a private host other than its own."""
        for link in list(self.texts(file, "downloadURL", "url")) or self.texts(file, "accessURL"):
            with suppress(Refusal, ValueError):
                if addresses.is_web(url := urljoin(base, link).replace(" ", "%20")):
                    yield checked_url(url, trusted=base).geturl()

    def _walk(self, value: Any) -> Iterator[Node]:
        if isinstance(value, dict):
            yield value
            value = [inner for key, inner in value.items() if key != "@context"]
        for inner in value if isinstance(value, list) else ():
            yield from self._walk(inner)
