"""Asks an outside search service for sites to start from: SearXNG, or whatever has an OpenSearch description."""

import json
import re
from urllib.parse import quote, urlencode, urljoin, urlsplit

from server.common.errors import Refusal
from server.outbound.download import Declined, fetch
from server.sources.feeds import reading
from server.sources.feeds.dialects import LIMITS
from server.sources.feeds.readers import pages
from server.sources.markup import Element, descendants, parse_html, parse_xml, web_url

RESULTS_WANTED = 50
_BEST_FORMAT_FIRST = ("rss+xml", "atom+xml", "/json", "html")
_PARAMETER = re.compile(r"\{([\w:]+)\??\}")


def seeds_from(service: str, words: str) -> list[str]:
    """`service` is a description, a page that names one, a SearXNG, or an address with {searchTerms} in it."""
    if "{searchTerms}" in service:
        return _results(_filled_in(service, words, {}), service)
    text = _text_at(service, service)
    if "OpenSearchDescription" in text[:2_000]:
        return _results(_search_url(text, service, words), service)
    try:
        query = urlencode({"q": words, "format": "json"})
        return _results(f"{service.rstrip('/').removesuffix('/search')}/search?{query}", service, is_json=True)
    except Refusal:  # it is no SearXNG, or one that has JSON switched off
        root = parse_html(text)
        links = [] if root is None else [each for each in root.iter("link") if "opensearch" in each.get("type", "")]
        if not links:
            raise
    url = urljoin(service, links[0].get("href", ""))
    return _results(_search_url(_text_at(url, service), url, words), service)


def _search_url(description: str, base: str, words: str) -> str:
    offered = [
        each for each in descendants(parse_xml(description).root, "url") if each.get("rel", "results") == "results"
    ]
    best = next((each for kind in _BEST_FORMAT_FIRST for each in offered if kind in each.get("type", "")), None)
    if best is None:
        raise Refusal("Its description offers no results that can be read.")
    return _filled_in(_with_parameters(urljoin(base, best.get("template", "")), best), words, dict(best.items()))


def _with_parameters(template: str, element: Element) -> str:
    pairs = [f"{each.get('name')}={each.get('value')}" for each in descendants(element, "param", "parameter")]
    return "&".join([template + "?" * ("?" not in template), *pairs]).replace("?&", "?") if pairs else template


def _filled_in(template: str, words: str, stated: dict[str, str]) -> str:
    values = {
        "searchTerms": quote(words, safe=""),
        "count": str(RESULTS_WANTED),
        "startIndex": stated.get("indexOffset", "1"),
        "startPage": stated.get("pageOffset", "1"),
        "language": "*",
        "inputEncoding": "UTF-8",
        "outputEncoding": "UTF-8",
    }
    return _PARAMETER.sub(lambda found: values.get(found[1], ""), template)


def _results(url: str, service: str, *, is_json: bool = False) -> list[str]:
    body = fetch(url, trusted=service, limits=LIMITS)
    if is_json or body.lstrip().startswith(b"{"):
        try:
            content = json.loads(body)
            listed = content["results"] if "results" in content else content["channels"][0]["items"]  # or YaCy's
            links = [web_url(each.get("url") or each.get("link") or "") for each in listed]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise Refusal("Its answer is not a list of results.") from error
    elif reading.is_a_page(body):
        links = pages.read(reading.decoded(body), url).outgoing
    else:
        links = [item.url for item in reading.read(body, url).items]
    return [link for link in links if link and urlsplit(link).netloc != urlsplit(service).netloc][:RESULTS_WANTED]


def _text_at(url: str, service: str) -> str:
    try:
        return reading.decoded(fetch(url, trusted=service, limits=LIMITS))
    except Declined:  # a service need not have a front page
        return ""
