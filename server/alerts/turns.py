"""A change to a resource or to its status, as one viewer sees the place before and after it."""

from collections.abc import Sequence
from typing import NamedTuple

from server.alerts.repeats import said_before
from server.catalog import reading as catalog
from server.catalog.changes import Edit, StatusEdit
from server.catalog.reading import Sources
from server.catalog.records import Entry
from server.search.listings import Listing, Listings


class News(NamedTuple):
    change: int
    at: float
    entry: Entry
    edit: Edit | None  # None if it is the status that changed


class Turn(NamedTuple):
    before: Listing | None  # None if it counts as new
    after: Listing


def news_of(queued: Sequence[Edit | StatusEdit]) -> list[News]:
    edits = [each for each in queued if isinstance(each, Edit)]
    status_edits = [each for each in queued if isinstance(each, StatusEdit)]
    entries = {entry.id: entry for entry in catalog.entries([edit.resource for edit in status_edits])}
    return [
        *(News(edit.change, edit.at, edit.after, edit) for edit in edits),
        *(News(change, at, entries[id], None) for change, at, id in status_edits if id in entries),
    ]


def turn_of(news: News, sources: Sources, now: float) -> Turn:
    """Later changes are undone, so that of two sources which say the same the first alerts, however late this is."""
    listings = Listings(sources, now, news.change, or_unmerged=True)
    if (edit := news.edit) is None:
        (after,) = listings.of([news.entry])
        return Turn(Listings(sources, news.at, news.change - 1).with_status([after])[0], after)
    linked = [entry for entry in listings.of_unindexed(edit.after).entries if entry.id != edit.after.id]
    twins = catalog.as_of_change(linked, edit.change)
    if edit.after.record.is_severe:  # an unofficial copy that came first, as from another node, must not mask it
        twins = [twin for twin in twins if twin.record.is_severe]
    (after,) = listings.with_status([Listing.of([edit.after, *twins])])
    earlier = said_before(edit, twins)
    return Turn(Listing.of(earlier, after.status) if earlier else None, after)
