"""How an engine is asked: by its OpenSearch description, or in YaCy's way."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, urlencode, urljoin, urlsplit

from server.common.errors import Refusal
from server.outbound.download import Declined
from server.sources.feeds.reading import decoded, is_a_page
from server.sources.markup import (
    Element,
    child_text,
    children,
    name_of,
    one_line,
    parse_html,
    parse_xml,
    web_url,
)

GEO = "http://a9.com/-/opensearch/extensions/geo/1.0/"
LONGEST_NAME = 60
# With `resource=local` YaCy answers from its own index, and does not pass the query on to its peers.
_YACY = "yacysearch.rss?query={searchTerms}&maximumRecords={count}&resource=local&verify=false&contentdom=text"
_FEEDS = ("application/atom+xml", "application/rss+xml")
_PARAMETER = re.compile(r"\{(?:([\w.-]+):)?([\w.-]+)(\??)\}")
_KNOWN = frozenset(
    {"searchTerms", "count", "startIndex", "startPage", "language", "inputEncoding", "outputEncoding"}
    | {"geo:box", "geo:lat", "geo:lon", "geo:radius"}
)


class Description(NamedTuple):
    name: str
    template: str  # in which the Geo extension's prefix is always "geo"
    attribution: str = ""
    first_index: str = "1"
    first_page: str = "1"

    @property
    def takes_a_place(self) -> bool:
        return "{geo:box" in self.template or "{geo:lat" in self.template

    def url(self, given: Mapping[str, str]) -> str:
        values = {"startIndex": self.first_index, "startPage": self.first_page, **given}
        values |= {"inputEncoding": "UTF-8", "outputEncoding": "UTF-8"}

        def filled(found: re.Match[str]) -> str:
            name = _name(found)
            if name not in values and name != "language" and not found[3]:
                raise Refusal("The engine needs a place.")
            return quote(values.get(name, "" if found[3] else "*"), safe=",*")

        start, _, query = (
            self.template.partition("?") if "?" in _PARAMETER.sub("", self.template) else (self.template, "", "")
        )
        # Many engines refuse a parameter that is empty.
        pairs = [(pair, _PARAMETER.sub(filled, pair)) for pair in query.split("&")]
        query = "&".join(after for before, after in pairs if after == before or not after.endswith("="))
        return _PARAMETER.sub(filled, start) + (f"?{query}" if query else "")


def description_at(address: str, fetch: Callable[[str], bytes]) -> Description:
    """The address is a description's, a page's that links to one, or a YaCy peer's."""
    body = b""
    with suppress(Declined):
        body = fetch(address)
    if is_a_page(body):
        page = parse_html(decoded(body))
        links = [] if page is None else page.xpath("//link[@type='application/opensearchdescription+xml']/@href")
        if links and (linked := web_url(links[0], address)):
            return _read(fetch(linked), linked)
    elif b"opensearchdescription" in body.lower():
        return _read(body, address)
    return Description(f"YaCy at {urlsplit(address).netloc}", _yacy_at(address))


def _yacy_at(address: str) -> str:
    is_a_file = "." in urlsplit(address).path.rpartition("/")[2]
    return urljoin(address if is_a_file else f"{address.rstrip('/')}/", _YACY)


def _read(body: bytes, address: str) -> Description:
    root = parse_xml(decoded(body)).root
    name = one_line(child_text(root, "shortname"))[:LONGEST_NAME] or urlsplit(address).netloc
    urls = [each for each in children(root, "url") if "results" in each.get("rel", "results").split()]
    if any("/yacysearch." in each.get("template", "") for each in urls):  # it may not know its own public address
        return Description(name, _yacy_at(address))
    found = [
        Description(
            name,
            urljoin(address, template),
            one_line(child_text(root, "attribution")),
            each.get("indexOffset", "1"),
            each.get("pageOffset", "1"),
        )
        for each in urls
        if each.get("type", "").partition(";")[0].strip() in _FEEDS and (template := _template_of(each))
    ]
    if child_text(root, "syndicationright").lower() in ("private", "closed"):
        raise Refusal("Its description does not allow its results to be shown to others.")
    if not found:
        raise Refusal("Its description offers no RSS or Atom results that can be asked for.")
    return max(found, key=lambda each: each.takes_a_place)


def _template_of(url: Element) -> str:
    """Empty if it needs what cannot be given."""

    def in_usual_terms(found: re.Match[str]) -> str:
        prefix = "" if found[1] is None else "geo:" if url.nsmap.get(found[1]) == GEO else "other:"
        return f"{{{prefix}{found[2]}{found[3]}}}"

    template = url.get("template", "").strip()
    if extra := [(each.get("name", ""), each.get("value", "")) for each in url if name_of(each) == "param"]:
        template += ("&" if "?" in template else "?") + urlencode(extra, safe="{}?:")
    template = _PARAMETER.sub(in_usual_terms, template)
    is_usable = all(_name(found) in _KNOWN or found[3] for found in _PARAMETER.finditer(template))
    return template if is_usable and "{searchTerms" in template and url.get("method", "get").lower() == "get" else ""


def _name(parameter: re.Match[str]) -> str:
    return f"{parameter[1]}:{parameter[2]}" if parameter[1] else parameter[2]
