"""A search of this node and of others, in steps with the waiting between them."""

import asyncio
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.utils import timezone

from server.accounts.viewers import Viewer
from server.community import running
from server.community.search import opening
from server.community.search.gathering import KEPT_SECONDS, gather
from server.community.search.questions import questions_for
from server.search.cursors import Cursor
from server.search.engine import Page, plan_for, search
from server.search.features import Json
from server.search.query import Request

SENDING_SECONDS = 0.03  # before searching here, which would take the interpreter from the threads that send
FOLLOW_UP_SECONDS = 10  # for which a search that is asked again with `heard` is taken to be the same one


class FederatedSearch:
    """Sends the questions, and searches here meanwhile. With `heard`, it waits for only so many nodes."""

    def __init__(self, request: Request, viewer: Viewer, heard: int | None = None) -> None:
        at = Cursor.decode(request.cursor).at if request.cursor else request.at or timezone.now()
        self._request, self._viewer = replace(request, at=at), viewer
        askings = questions_for(plan_for(request, viewer, at))
        heard = None if request.cursor else heard
        reuse_seconds = KEPT_SECONDS if request.cursor else FOLLOW_UP_SECONDS if heard else 0
        self._ready = gather(askings, heard=heard, reuse_seconds=reuse_seconds)
        self._sent = running.start(_briefly(self._ready))

    def advance(self) -> Future[Any] | None:
        """Does what can be done now, and gives what to wait for next, if anything."""
        if self._ready.done():
            return None
        if not self._sent.done():
            return self._sent
        _ = self._local
        return self._ready

    @cached_property
    def _local(self) -> Page:
        return search(self._request, self._viewer)

    def outcome(self) -> tuple[Page, Json]:
        """The page, and what its reply says of the nodes."""
        nodes, remote, is_partial = self._ready.result()
        page = search(self._request, self._viewer, remote) if remote else self._local
        opening.keep(each for result in page.results for each in result.delivered.values())
        return page, {"partial": is_partial, "nodes": [{**each.node._asdict(), "state": each.state} for each in nodes]}


async def _briefly(future: Future[Any]) -> None:
    await asyncio.wait([asyncio.wrap_future(future)], timeout=SENDING_SECONDS)
