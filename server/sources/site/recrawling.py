"""Lets others tell a site's crawl which pages have changed."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from server.catalog.models import Source, WantedPage
from server.common.batches import batches
from server.common.locks import writing
from server.sources import addresses, schedule
from server.sources.options import Options
from server.sources.site.scope import Scope
from server.sources.site.urls import address_of

BATCH_SIZE = 1_000


def pages_changed(urls: Iterable[str]) -> int:
    """Has each fetched, known or not, by the sites that have it in their scope. Returns how many some site has."""
    sites = Source.objects.filter(type="site")
    scopes = {site.pk: Scope(site.address, msgspec.convert(site.options, Options)) for site in sites}
    covered, asked = 0, set[int]()
    for batch in batches(filter(addresses.is_web, urls) if scopes else (), BATCH_SIZE):
        wanted = [(source, url) for url in batch for source, scope in scopes.items() if _is_in(url, scope)]
        covered += len({url for _, url in wanted})
        asked.update(source for source, _ in wanted)
        with writing():
            WantedPage.objects.bulk_create(WantedPage(source_id=source, url=url) for source, url in wanted)
    schedule.ask(sites.filter(pk__in=asked), schedule.Request.DUE)
    return covered


def _is_in(url: str, scope: Scope) -> bool:
    with suppress(ValueError):
        return address_of(url).key in scope
    return False
