import pytest

from server.catalog.models import Source
from server.sources.extraction.extractor import Extractor
from server.sources.feeds.choices import Home
from server.sources.markup import parse_html


@pytest.fixture
def site(catalogue):
    return Source.objects.create(name="town", type="site", visibility="public", address="https://example.org/")


@pytest.fixture
def read(site):
    """The records of a page with this body."""

    def records(body, url="https://example.org/page", head="", home=None, language="en"):
        root = parse_html(f"<html><head>{head}</head><body>{body}</body></html>")
        return Extractor(site, home or Home()).records(root, url, language)

    return records
