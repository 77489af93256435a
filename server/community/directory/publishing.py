"""This node's own entries: signed anew before they expire, and sent again when other nodes come to hold them."""

import asyncio
import time
from collections.abc import Iterable, Mapping

import msgspec

from server.common.errors import Refusal
from server.common.locks import writing
from server.community import calling, identity, running
from server.community.directory import entries, holding, tree
from server.community.directory.finding import MESSAGE_SECONDS, Lookup
from server.community.directory.holding import STORE, Store
from server.community.models import Holding, Notice
from server.geo.cells import Cell

REISSUE_SECONDS = entries.LIFE_SECONDS // 3
AT_ONCE = 8


def publish(group: str, values: Mapping[str, object]) -> None:
    """Makes these, by topic, all that the group has in the directory. It writes only what changed, and sends later."""
    wanted = {entries.key_of(topic): msgspec.json.encode(value) for topic, value in values.items()}
    if any(len(value) > entries.VALUE_BYTES for value in wanted.values()):
        raise Refusal(f"An entry of the directory can be at most {entries.VALUE_BYTES:,} bytes.")
    if _changes(group, wanted):
        with writing():
            for key, value in _changes(group, wanted).items():
                notice = Notice.objects.filter(pk=key).first() or Notice(key, group, issued=0)
                notice.value, notice.changed = value, time.time()
                _issue(notice)


def insert(cells: Iterable[Cell], of: str = "") -> None:
    """Makes these the cells that this node covers itself, or mirrors for the node `of`. With none, it withdraws."""
    wanted = [list(cell) for cell in tree.coarsened(cells)]
    if wanted != (Holding.objects.filter(pk=of).values_list("cells", flat=True).first() or []):
        with writing():
            Holding(of, wanted).save()
            Holding.objects.filter(cells=[]).delete()
            holdings = {each.of: [Cell(*cell) for cell in each.cells] for each in Holding.objects.all()}
            publish("cells", tree.filed(holdings))


def send_due() -> None:
    now = time.time()
    if Notice.objects.filter(issued__lt=now - REISSUE_SECONDS).exists():
        with writing():
            # By now, whatever a withdrawal stood against has expired.
            Notice.objects.filter(value=b"", changed__lt=now - entries.LIFE_SECONDS).delete()
            for notice in Notice.objects.filter(issued__lt=now - REISSUE_SECONDS):
                _issue(notice)
    table = holding.contacts().table
    ready = Notice.objects.filter(rest_until__lte=now).order_by("rest_until")
    due = [notice for notice in ready if not set(table.nearest(notice.key)) <= set(notice.holders)]
    for sending in [running.start(_send(notice, table.nearest(notice.key))) for notice in due[:AT_ONCE]]:
        sending.result()


def _changes(group: str, wanted: dict[str, bytes]) -> dict[str, bytes]:
    present = {key: bytes(value) for key, value in Notice.objects.filter(group=group).values_list("key", "value")}
    return {key: wanted.get(key, b"") for key in present | wanted if wanted.get(key, b"") != present.get(key, b"")}


def _issue(notice: Notice) -> None:
    notice.issued = max(time.time(), notice.issued + 0.001)
    notice.signed = entries.sign(identity.own().key, notice.key, notice.issued, bytes(notice.value))
    notice.holders, notice.failures, notice.rest_until = [], 0, 0
    notice.save()


async def _send(notice: Notice, expected: list[str]) -> None:
    nearest = await Lookup(notice.key, with_entries=False).run()
    request, new = Store(bytes(notice.signed)), [peer for peer in nearest if peer.id not in notice.holders]
    outcomes = await asyncio.gather(*(calling.outcome_of(peer, STORE, request, MESSAGE_SECONDS) for peer in new))
    told = {outcome.peer.id for outcome in outcomes if outcome.reply and not outcome.reply.later}
    await running.write(_note_sent, notice, expected, [peer.id for peer in nearest], told)


def _note_sent(notice: Notice, expected: list[str], nearest: list[str], told: set[str]) -> None:
    holders = told | set(notice.holders)
    failures = 0 if holders >= {*expected, *nearest} else notice.failures + 1
    pause = min(1.5 ** min(failures, 20) - 1, REISSUE_SECONDS)
    with writing():
        unchanged = Notice.objects.filter(pk=notice.key, issued=notice.issued)
        unchanged.update(holders=sorted(holders), failures=failures, rest_until=time.time() + pause)
