"""A search of this node and of others, in two steps with the waiting between them."""

from dataclasses import replace

from django.utils import timezone

from server.accounts.viewers import Viewer
from server.community.search import opening
from server.community.search.gathering import KEPT_SECONDS, gather
from server.community.search.questions import questions_for
from server.search.cursors import Cursor
from server.search.engine import Page, plan_for, search
from server.search.features import Json
from server.search.query import Request

FOLLOW_UP_SECONDS = 10  # for which a search that is asked again with `heard` is taken to be the same one


class FederatedSearch:
    """Sends the questions, and searches here meanwhile. With `heard`, it waits for only so many nodes."""

    def __init__(self, request: Request, viewer: Viewer, heard: int | None = None) -> None:
        at = Cursor.decode(request.cursor).at if request.cursor else request.at or timezone.now()
        self._request, self._viewer = replace(request, at=at), viewer
        askings = questions_for(plan_for(request, viewer, at))
        heard = None if request.cursor else heard
        reuse_seconds = KEPT_SECONDS if request.cursor else FOLLOW_UP_SECONDS if heard else 0
        self.ready = gather(askings, heard=heard, reuse_seconds=reuse_seconds)
        self._local = search(self._request, viewer)

    def outcome(self) -> tuple[Page, Json]:
        """The page, and what its reply says of the nodes."""
        nodes, remote, is_partial = self.ready.result()
        page = search(self._request, self._viewer, remote) if remote else self._local
        opening.keep(each for result in page.results for each in result.delivered.values())
        return page, {"partial": is_partial, "nodes": [{**each.node._asdict(), "state": each.state} for each in nodes]}
