"""The nodes that this one knows, their health, and the operator's rules for them."""

import re
import time
from contextlib import suppress

from django.db.models import F, Q, QuerySet

from server.common.errors import Refusal, TooOften
from server.common.locks import delete_any, writing
from server.community import identity, tallies
from server.community.messages import Sender
from server.community.models.peers import CHOSEN, Peer, Rule
from server.outbound import zones

MOST_PEERS, MOST_PER_NETWORK = 2_000, 64
NEWCOMERS_PER_MINUTE = 30  # from one network
NOTED_SECONDS = 60  # that all is still well is written no more often
CHECK_SECONDS = 300
FORGOTTEN_AFTER_FAILURES = 4_000  # two weeks of this node's own running time
FORGOTTEN_CALLER_SECONDS = 7 * 86_400


def welcome() -> QuerySet[Peer]:
    """Those that this node deals with."""
    if identity.own().only_allowed:
        return Peer.objects.filter(rule__in=CHOSEN)
    return Peer.objects.exclude(rule=Rule.BLOCKED)


def reachable(id: str) -> Peer | None:
    """Welcome and with an address, though perhaps down."""
    return welcome().exclude(address="").filter(pk=id).first()


def is_welcome(rule: str | None, node: identity.Node) -> bool:
    return rule in CHOSEN if node.only_allowed else rule != Rule.BLOCKED


def deals_with(id: str, node: identity.Node) -> bool:
    return is_welcome(rule_for(id), node)


def rule_for(id: str) -> str | None:
    return Peer.objects.filter(pk=id).values_list("rule", flat=True).first()


def is_blocked_at(address: str) -> bool:
    """A new key there does not lift the block."""
    return Peer.objects.filter(address=address, rule=Rule.BLOCKED).exists()


def named(text: str) -> Peer:
    """By its address or the start of its id. Not by its name, which any node can take."""
    text = text.strip().lower().rstrip("/")
    by_id = Q(id__startswith=text) if len(text) >= 6 else Q(pk__in=[])
    found = list(
        Peer.objects.filter(by_id | Q(address__in=[text, f"http://{text}", f"https://{text}"]) & ~Q(address=""))
    )
    if len(found) > 1:
        raise Refusal(f'More than one node is "{text}". Give its id.')
    if not found and not re.fullmatch("[0-9a-f]{40}", text):
        raise Refusal(f'No node is known as "{text}". Give its address or id, as `hereabouts community` shows them.')
    return found[0] if found else Peer(id=text)


def set_rule(peer: Peer, rule: Rule) -> None:
    with writing():
        Peer.objects.update_or_create(pk=peer.id, defaults={"rule": rule, "due": 0})
        if rule == Rule.BLOCKED:
            peer.entry_set.all().delete()  # type: ignore[attr-defined]


def note_call(id: str, sender: Sender, ip: str) -> Peer:
    """A stranger for whom there is no room is not saved. The address that it gives is tried later, by `upkeep`."""
    now = time.time()
    said = {"name": sender.name, "claimed": sender.address, "claimed_from": zones.zone_of(ip), "called_at": now}
    peer = Peer.objects.filter(pk=id).first()
    if peer is None:
        peer = Peer(id=id, met=now, network=zones.network_of(ip), **said)
        with suppress(TooOften):
            tallies.spend("newcomers", peer.network, NEWCOMERS_PER_MINUTE)
            _add(peer)
        return peer
    has_news = (peer.name, peer.claimed) != (sender.name, sender.address) or (peer.address and peer.failures)
    if now - (peer.called_at or 0) > (1 if has_news else NOTED_SECONDS):
        with writing():
            Peer.objects.filter(pk=id).update(**said, due=0 if has_news else F("due"))
    return peer


def note_meeting(peer: Peer) -> Peer:
    """Once its key has answered at `peer.address`."""
    now = time.time()
    found = {field: getattr(peer, field) for field in ("name", "address", "zone", "claimed")}
    found |= {"claimed_from": peer.zone, "answered_at": now, "failures": 0, "error": ""}
    found["due"] = now + CHECK_SECONDS if peer.claimed == peer.address else 0
    with writing():
        # An address has one node. Any other key that was there has moved, or its data folder was replaced.
        Peer.objects.filter(address=peer.address).exclude(pk=peer.id).update(address="", claimed="")
        if not Peer.objects.filter(pk=peer.id).update(**found):
            _add(Peer(id=peer.id, met=now, network=peer.network, **found))
    return Peer.objects.filter(pk=peer.id).first() or peer


def note_answer(peer: Peer, sender: Sender, seconds: float) -> None:
    now = time.time()
    row = Peer.objects.filter(pk=peer.id, address=peer.address)
    is_noted = Q(failures=0, name=sender.name, answered_at__gt=now - NOTED_SECONDS, milliseconds__isnull=False)
    if row.exclude(is_noted).exists():
        health = {"answered_at": now, "milliseconds": seconds * 1000, "failures": 0, "error": ""}
        with writing():
            row.update(name=sender.name, **health)


def note_failure(peer: Peer, error: str) -> None:
    """Calls that fail side by side count as one."""
    row = Peer.objects.filter(pk=peer.id, address=peer.address, failures=peer.failures)
    if row.exists():
        pause = min(2 ** min(peer.failures, 10), CHECK_SECONDS)
        with writing():
            row.update(failures=peer.failures + 1, error=error, due=time.time() + pause)


def forget_the_long_gone() -> None:
    only_called = Q(address="") & ~Q(called_at__gt=time.time() - FORGOTTEN_CALLER_SECONDS)
    gone = Peer.objects.filter(Q(failures__gte=FORGOTTEN_AFTER_FAILURES) | only_called, rule=Rule.NONE)
    delete_any(gone)


def _add(peer: Peer) -> None:
    """A newcomer never takes the place of a node that answers, or of one that has a rule."""
    with writing():
        if Peer.objects.filter(pk=peer.id).exists():
            return
        for crowd, most in ((Peer.objects.filter(network=peer.network), MOST_PER_NETWORK), (Peer.objects, MOST_PEERS)):
            if crowd.count() >= most:
                idle = crowd.filter(Q(address="") | Q(failures__gt=0), rule=Rule.NONE)
                if not (spare := idle.order_by("address", "-failures", "met").first()):
                    return
                spare.delete()
        peer.save(force_insert=True)
