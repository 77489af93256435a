"""Opening a result from elsewhere. It is kept here for a while, as asking for it would tell which one was nearest."""

import re
import time
from collections.abc import Iterable
from concurrent.futures import Future, wait

import msgspec

from server.common.errors import Refusal
from server.common.locks import delete_any, writing
from server.community import calling, peers, running
from server.community.bridges.engines import engines
from server.community.models import Peer, Shown
from server.community.resources import Resource, checked
from server.community.search.gathering import DEADLINE_SECONDS, node_of
from server.community.search.protocol import RESOURCE, Wanted
from server.community.search.receiving import ID_LETTERS, delivered
from server.search.deliveries import Delivered, Node

KEPT_SECONDS = 1_800
PATIENCE_SECONDS = 0.1  # with other writers, after which the reply goes out first
_REMOTE_ID = re.compile(rf"n([0-9a-f]{{{ID_LETTERS}}})_([1-9][0-9]{{0,14}})")


class NodeUnavailable(Refusal):
    pass


def keep(shown: Iterable[Delivered]) -> None:
    """In the database, as another process may be asked for it."""
    if contents := {each.public_id: msgspec.msgpack.encode((each.node, _as_sent(each))) for each in shown}:
        saving = running.start(_kept(contents))
        if any(id[1:].startswith(engine.node.id[:ID_LETTERS]) for engine in engines() for id in contents):
            wait([saving], PATIENCE_SECONDS)  # as an engine cannot be asked for one result


def forget_expired() -> None:
    delete_any(Shown.objects.filter(expires__lt=time.time()))


def find(public_id: str) -> Future[Delivered | None]:
    sender, key = parts.groups() if (parts := _REMOTE_ID.fullmatch(public_id)) else ("-", "0")
    peer = peers.welcome().exclude(address="").filter(pk__startswith=sender).order_by("met").first()
    is_known = peer or any(engine.node.id.startswith(sender) for engine in engines())

    async def held_or_fetched() -> Delivered | None:
        held = Shown.objects.filter(pk=public_id, expires__gt=time.time())
        if is_known and (row := await running.write(held.first)):  # in turn with the writes, one of which may be it
            node, resource = msgspec.msgpack.decode(row.content, type=tuple[Node, Resource])
            return delivered(node, sender, sound) if (sound := checked(resource)) else None
        return await _fetched(peer, int(key)) if peer else None

    return running.start(held_or_fetched())


def _as_sent(shown: Delivered) -> Resource:
    key, source = int(shown.public_id.partition("_")[2]), shown.source
    return Resource(key, shown.entry.record, source.name, source.credit, source.credit_url, dict(shown.status))


async def _kept(contents: dict[str, bytes]) -> None:
    await running.write(_save, contents)


def _save(contents: dict[str, bytes]) -> None:
    now = time.time()
    held = Shown.objects.filter(pk__in=contents, expires__gt=now + KEPT_SECONDS / 2).values_list("id", "content")
    unchanged = {id for id, content in held if bytes(content) == contents[id]}
    if rows := [
        Shown(id, content, now + KEPT_SECONDS) for id, content in sorted(contents.items()) if id not in unchanged
    ]:
        with writing(alongside=True):
            Shown.objects.bulk_create(
                rows, update_conflicts=True, unique_fields=["id"], update_fields=["content", "expires"]
            )


async def _fetched(peer: Peer, key: int) -> Delivered | None:
    outcome = await calling.outcome_of(peer, RESOURCE, Wanted(key), DEADLINE_SECONDS)
    if outcome.reply is None:
        raise NodeUnavailable(f"This is kept by the node {peer}, which could not be asked. {outcome.error}")
    resource, node = outcome.reply.resource and checked(outcome.reply.resource), node_of(peer)
    if of := outcome.reply.of:
        origin = await running.read(Peer.objects.filter(pk=of).first)
        node = node_of(origin or Peer(id=of))._replace(via=str(peer))
    return delivered(node, peer.id, resource) if resource and resource.key == key else None
