"""The engines that the operator has bridged, and their results as resources."""

import hashlib
import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from django.conf import settings
from django.db import connection

from server.common.errors import Refusal
from server.community.resources import Resource
from server.community.search.questions import Asking
from server.outbound.download import Limits, fetch
from server.search.deliveries import Node

if TYPE_CHECKING:
    from server.community.bridges.descriptions import Description

RESULTS = 30
DESCRIPTION_SECONDS = 3_600
LIMITS = Limits(most_bytes=1_000_000, silence=2, grace=2, slowest=float("inf"), resumes=False)

logger = logging.getLogger(__name__)


class Engine:
    def __init__(self, address: str) -> None:
        self._address, self._threads = address, ThreadPoolExecutor(4, "bridge")  # its own, so that it stalls no other
        self._description: Description | None = None
        self._described = 0.0
        id = hashlib.sha256(address.encode()).hexdigest()[:40]
        self.node = Node(id, urlsplit(address).netloc, urljoin(address, "/").rstrip("/"))

    def may_answer(self, asking: Asking) -> bool:
        question = asking.question
        return bool(question.subjects) and not {"page", "event"}.isdisjoint(question.kinds or ("page",))

    def search(self, asking: Asking) -> Future[list[Resource]]:
        return self._threads.submit(self._search, asking)

    def _search(self, asking: Asking) -> list[Resource]:
        from server.community.bridges.results import resources_in

        question = asking.question
        try:
            description = self._describe()
            terms = " OR ".join(map(" ".join, question.subjects))
            given = {"searchTerms": terms if description.takes_a_place else f"{terms} {asking.town}".strip()}
            given["count"] = str(RESULTS)
            if asking.is_placed:
                centre = question.cell.box.centre
                given["geo:box"] = ",".join(f"{edge:.2f}" for edge in question.region)
                given |= {
                    "geo:lat": f"{centre.lat:.2f}",
                    "geo:lon": f"{centre.lon:.2f}",
                    "geo:radius": str(question.reach),
                }
            url = description.url(given)
            return resources_in(self._fetch(url), url, description, RESULTS, must_be_placed=bool(asking.town))
        except Refusal as refusal:
            logger.warning("The bridge to %s failed. %s", urlsplit(self._address).netloc, refusal)
            raise
        finally:
            connection.close_if_unusable_or_obsolete()

    def _describe(self) -> "Description":
        from server.community.bridges.descriptions import description_at

        if self._description is None or time.monotonic() - self._described > DESCRIPTION_SECONDS:
            self._description, self._described = description_at(self._address, self._fetch), time.monotonic()
            self.node = self.node._replace(name=self._description.name)
        return self._description

    def _fetch(self, url: str) -> bytes:
        return fetch(url, trusted=self._address, limits=LIMITS)


_engine_at = cache(Engine)


def engines() -> list[Engine]:
    return [_engine_at(address) for address in settings.BRIDGES]
