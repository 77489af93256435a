"""OPML, a list of feeds."""

from server.sources.feeds.items import Document
from server.sources.feeds.readers.pages import feed_url
from server.sources.markup import descendants, parse_xml


def read(text: str, url: str) -> Document:
    document, feeds = Document(), []
    for outline in descendants(parse_xml(text).root, "outline"):
        stated = {name.lower(): value for name, value in outline.items()}.get("xmlurl", "")
        if found := feed_url(stated, url):
            feeds.append(found)
        elif stated:
            document.faults.append(("that are not web addresses", stated[:60]))
    document.feeds = list(dict.fromkeys(feeds))
    return document
