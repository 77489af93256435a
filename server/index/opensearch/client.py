"""Talks to whichever node answers. A caller gets a whole answer or IndexUnavailable."""

import logging
import random
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import msgspec
from opensearchpy import OpenSearch, SSLError, TransportError

from server.common.errors import Refusal
from server.index.unavailable import IndexBroken, IndexUnavailable

Json = dict[str, Any]
Answer = TypeVar("Answer")


class Patience(NamedTuple):
    """In seconds."""

    timeout: float  # for one node. A lone node has the time of two
    retrying: float  # while the cluster moves shards or is too busy


READING, WRITING, PROBING = Patience(3, 1), Patience(60, 20), Patience(0.25, 0)
PAUSE_SECONDS = 0.2
REST_SECONDS = 3  # after a failure, for which every call fails at once
SHUNNED_SECONDS = 10  # for which a node that failed is asked last
BULK_BYTES = 5_000_000
UNREACHABLE = "OpenSearch does not answer, so search is unavailable for now."

_encode_lines = msgspec.json.Encoder().encode_lines
logger = logging.getLogger(__name__)


class Fault(Exception):
    """Its kind is one of OpenSearch's types of error, as the reasons may quote a query. Status 0 is no answer."""

    def __init__(self, status: int, kind: str) -> None:
        self.status, self.kind = status, kind

    @property
    def may_pass(self) -> bool:
        return self.status == 429 or self.status >= 500

    def explained(self) -> IndexUnavailable:
        if self.kind == "index_not_found_exception":
            return IndexBroken("The search index is missing from OpenSearch. `hereabouts reindex` rebuilds it.")
        if self.kind == "certificate":
            return IndexUnavailable("No secure connection to OpenSearch could be made. Check its certificate.")
        if self.status in (401, 403) and self.kind != "cluster_block_exception":
            return IndexUnavailable("OpenSearch refuses the user or the password in HEREABOUTS_OPENSEARCH_URL.")
        if self.status:
            return IndexUnavailable(f"OpenSearch could not do its part ({self.status} {self.kind}).")
        return IndexUnavailable(UNREACHABLE)


class Problem(msgspec.Struct):
    type: str = "error"


class _Item(msgspec.Struct):
    status: int
    error: Problem | None = None


class _Bulk(msgspec.Struct):
    items: list[dict[str, _Item]]


class _Node:
    def __init__(self, url: str) -> None:
        try:
            self._connection = OpenSearch([url], pool_maxsize=32).transport.get_connection()
        except ValueError:  # which would quote a part of the password
            raise Refusal(
                "HEREABOUTS_OPENSEARCH_URL has no valid port. In a password, write / as %2F, # as %23 and ? as %3F."
            ) from None
        self.failed_at = -float("inf")

    def ask(self, method: str, path: str, body: bytes | None, timeout: float) -> str:
        try:
            return str(self._connection.perform_request(method, path, body=body, timeout=timeout)[2])
        except SSLError:
            raise Fault(0, "certificate") from None
        except TransportError as error:
            kind = error.error if str(error.error).isidentifier() else "error"
            raise Fault(error.status_code if isinstance(error.status_code, int) else 0, kind) from None


class Client:
    """For all threads."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._nodes = [_Node(url) for url in urls]
        self._trouble: tuple[float, str] | None = None  # until when it rests, and why

    def search(self, path: str, body: bytes, read: Callable[[str], Answer]) -> Answer:
        return self._request("POST", path, body, read, READING)

    def get(self, path: str) -> Any:
        return self._request("GET", path, None, msgspec.json.decode, READING)

    def manage(self, method: str, path: str, body: Json | None = None) -> None:
        self._request(method, path, msgspec.json.encode(body) if body else None, str, WRITING)

    def bulk(self, alias: str, actions: Iterable[tuple[Json, Json]]) -> None:
        """Returns once every one of them can be searched, on every replica."""
        # Without `require_alias`, writing to an index that was deleted would make a new one that lacks the rest.
        path = f"/{alias}/_bulk?require_alias=true&refresh=true&timeout={WRITING.retrying}s"
        body = bytearray()
        for action in actions:
            if len(body) > BULK_BYTES:
                self._request("POST", path, bytes(body), _check_items, WRITING)
                body.clear()
            body += _encode_lines(action)
        if body:
            self._request("POST", path, bytes(body), _check_items, WRITING)

    def _request(
        self, method: str, path: str, body: bytes | None, read: Callable[[str], Answer], patience: Patience
    ) -> Answer:
        """It may be sent more than once. `read` raises a Fault for an answer that is not whole."""
        self.check_trouble()
        try:
            return self._ask_any(method, path, body, read, patience)
        except Fault as fault:
            error = fault.explained()
            # One odd query is no reason to rest, and a cluster whose disks are full can still be searched.
            if fault.status in (0, 401) or (patience is READING and fault.status in (403, 429, 502, 503, 504)):
                self._rest(str(error))
            elif not isinstance(error, IndexBroken):
                logger.warning("%s", error)
            raise error from None

    def check_trouble(self) -> None:
        """After a rest, one thread takes a quick look. So only the first call waits long for a cluster that hangs."""
        if trouble := self._trouble:
            until, why = trouble
            if time.monotonic() >= until:
                self._rest(why)
                with suppress(Fault):
                    self._ask_any("GET", "/", None, str, PROBING)
                    self._trouble = None
                    return
            raise IndexUnavailable(why)

    def _rest(self, why: str) -> None:
        if not self._trouble:
            logger.warning("%s", why)
        self._trouble = time.monotonic() + REST_SECONDS, why

    def _ask_any(
        self, method: str, path: str, body: bytes | None, read: Callable[[str], Answer], patience: Patience
    ) -> Answer:
        deadline, long_ago = time.monotonic() + patience.retrying, time.monotonic() - SHUNNED_SECONDS
        nodes = sorted(self._nodes, key=lambda node: (max(node.failed_at, long_ago), random.random()))
        faults, timeout = list[Fault](), patience.timeout * (2 if len(nodes) == 1 else 1)
        while nodes:
            for node in list(nodes):
                try:
                    return read(node.ask(method, path, body, timeout))
                except msgspec.DecodeError:
                    faults.append(Fault(502, "not_opensearch"))
                except Fault as fault:
                    faults.append(fault)
                if faults[-1].may_pass or not faults[-1].status:
                    node.failed_at = time.monotonic()
                # The index behind the alias may have been replaced during the first try.
                if not (faults[-1].may_pass or (faults[-1].status == 404 and len(faults) == 1)):
                    nodes.remove(node)
            if time.monotonic() > deadline:
                break
            time.sleep(PAUSE_SECONDS * any(fault.may_pass for fault in faults) * bool(nodes))
        raise next((fault for fault in reversed(faults) if fault.status), faults[-1])


def _check_items(answer: str) -> None:
    for outcomes in msgspec.json.decode(answer, type=_Bulk).items:
        for item in outcomes.values():
            if item.error and item.status != 409:  # in a conflict, a later write was there first
                raise Fault(item.status, item.error.type)
