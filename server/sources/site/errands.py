"""Sends the fetching process out on a source's behalf."""

from contextlib import closing

from django.conf import settings

from server.catalog.models import Source
from server.common.errors import Refusal
from server.outbound.download import MOST_REDIRECTS
from server.sources.site.fetching.process import Crashed, Fetcher
from server.sources.site.messages import Brief, Credentials, Task

LONGEST_SILENCE = 900  # longer than any download and the pauses before it


def brief_for(source: Source) -> Brief:
    credentials = Credentials(**source.credentials)
    return Brief(source.address, source.trusted_address, settings.PRIVATE_HOSTS, settings.CRAWL_DELAY, credentials)


def fetch_page(source: Source, url: str) -> tuple[str, str]:
    """Its address after redirects and its markup, just as a crawl would get them."""
    with closing(Fetcher(brief_for(source))) as fetcher:
        for _ in range(MOST_REDIRECTS + 1):
            fetcher.ask(Task("", url))
            try:
                outcome = fetcher.outcome(LONGEST_SILENCE)
            except Crashed:
                outcome = None
            if outcome is None:
                raise Refusal("It needs too much time or memory.")
            if outcome.markup:
                return url, outcome.markup
            if outcome.verdict != "moved":
                raise Refusal(outcome.reason or "It is not a web page that may be indexed.")
            url = outcome.links[0].url
    raise Refusal(f"The address redirects more than {MOST_REDIRECTS} times.")
