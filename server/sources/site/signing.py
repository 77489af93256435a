"""The credentials with which a site's signed-in pages are read."""

import re

from server.accounts.viewers import Viewer, Visibility
from server.catalog.models import Crawl, CrawledPage, Source
from server.catalog.writing import own_ids_of, remove
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.progress import Progress
from server.index import indexer
from server.outbound.policy import checked_url
from server.sources import removal, schedule
from server.sources.names import source_named
from server.sources.site.messages import Credentials
from server.sources.workspace import workspace

_HEADER = re.compile(r"[A-Za-z][\w-]*: ?[ -~]+", re.ASCII)


def sign_in(name: str, credentials: Credentials) -> Source:
    """A source that everyone could see becomes private."""
    if credentials.header and not _HEADER.fullmatch(credentials.header):
        raise Refusal('Give the header on one line, as in "Cookie: session=..." or "Authorization: Bearer ...".')
    if not (credentials.header or credentials.password):
        raise Refusal("Nothing was given.")
    with writing():
        source = site_named(name)
        if credentials.form:
            checked_url(credentials.form, source.trusted_address)
        if not source.visibility or Viewer.ANONYMOUS.sees(source.visibility):
            source.visibility = Visibility.PRIVATE
        source.credentials = credentials._asdict()
        source.save()
        schedule.ask(Source.objects.filter(pk=source.pk), schedule.Request.RUN)
    return source


def sign_out(name: str, progress: Progress) -> None:
    """All that was read goes first, since the source may be opened to everyone afterwards."""
    with workspace(name, waiting=progress):
        source = site_named(name)
        if not source.credentials:
            raise Refusal(f'"{name}" has no credentials.')
        with writing():
            for model in (CrawledPage, Crawl):
                model.objects.filter(source=source).delete()
        for own_ids in progress.track(own_ids_of(source), "Removing"):
            remove(source, own_ids)
        for feed in Source.objects.filter(found_by=source):
            removal.remove(feed.name, progress)
        with writing():
            Source.objects.filter(pk=source.pk).update(credentials={}, memory={}, counts={}, loaded_at=None, summary="")
            schedule.ask(Source.objects.filter(pk=source.pk), schedule.Request.RUN)
    indexer.catch_up(progress)


def site_named(name: str) -> Source:
    if (source := source_named(name)).type != "site":
        raise Refusal(f'"{name}" is not a site. Add one with `hereabouts source add URL --type site`.')
    return source
