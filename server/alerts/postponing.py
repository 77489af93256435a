"""A question such as "near the station" needs the index. While that is down, its changes wait, and no other's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from server.alerts.findings import Finding
from server.alerts.registry import Armed
from server.alerts.turns import News
from server.catalog import changes
from server.index.current import IndexUnavailable


class Postponements:
    """For one batch of changes: a fresh one or, with `only`, one that was postponed for those subscriptions."""

    def __init__(self, only: set[int] | None = None) -> None:
        self._only = only
        # A cancellation must not overtake the event itself.
        self._behind = changes.waited_for() if only is None else set()
        self._by_change = defaultdict[int, set[int]](set)

    def may_decide(self, subscription: Armed, news: News) -> bool:
        if subscription.id in self._behind:
            self._by_change[news.change].add(subscription.id)
            return False
        return self._only is None or subscription.id in self._only

    @contextmanager
    def if_index_is_down(self, subscription: Armed, news: News) -> Iterator[None]:
        try:
            yield
        except IndexUnavailable:
            self._behind.add(subscription.id)
            self._by_change[news.change].add(subscription.id)

    def own(self, findings: list[Finding]) -> list[Finding]:
        """The second time round, the other subscriptions have had theirs."""
        return [each for each in findings if self._only is None or each.subscription.id in self._only]

    def save(self, batch: Sequence[News], findings: list[Finding]) -> set[int]:
        """Returns the changes that stay in the queue. None waits for whoever got a follow-up of it."""
        told = {(each.subscription.id, each.resource and each.resource["id"], each.time) for each in findings}
        staying = set()
        for news in batch:
            if waiting := {id for id in self._by_change[news.change] if (id, str(news.entry.id), news.at) not in told}:
                changes.postpone(news.change, waiting)
                staying.add(news.change)
        return staying
