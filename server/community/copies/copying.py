"""Brings the copies of one node's sources into line with its manifest, and with what is wanted of it."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec
from django.conf import settings

from server.catalog.models import Source
from server.common.errors import Refusal
from server.common.locks import writing
from server.community import calling, identity, peers
from server.community.copies import fetching, keeping, parcels
from server.community.copies.extent import Extent
from server.community.copies.following import Interest
from server.community.copies.parcels import Label, Manifest, ManifestWanted
from server.community.copies.wants import MOST_COPIES, Key, Want, Wants
from server.community.directory import publishing
from server.community.messages import CLOCK_SECONDS
from server.community.models import Copy, Original, Parcel, Peer
from server.community.models.peers import Rule
from server.sources.removal import remove

TURN_SECONDS = 3  # after which a long copy looks for new events before it goes on
RETRY_SECONDS = 60
MOST_FOLLOWED = 20_000  # events of one node, by weight
MOST_MIRRORS_ASKED = 3
EVICTED_AT_ONCE = 50
LOSS_REMEMBERED_SECONDS = 30 * 86_400
AWAY = "Its node does not answer. The copy is kept."


class Held(NamedTuple):
    id: int
    label: Label
    is_mirrored: bool
    is_outdated: bool

    def meets(self, want: Want) -> bool:
        return not self.is_outdated and self.is_mirrored == want.to_mirror


class Copying:
    """One turn. Whatever it has stored stays, so the next goes on where a crash or an outage ended it."""

    def __init__(self, original: Original, interest: Interest, mirrors: Sequence[Peer]) -> None:
        self._original, self._interest = original, interest
        rule = peers.rule_for(original.pk)
        self._is_welcome, self._is_allowed = peers.is_welcome(rule, identity.own()), rule == Rule.ALLOWED
        self._peer = peer if (peer := peers.reachable(original.pk)) and peer.is_up else None
        self._mirrors = [each for each in mirrors if each.is_up][:MOST_MIRRORS_ASKED]
        self._copies = Source.objects.filter(copy__original=original)
        self._parcels = Parcel.objects.filter(source__in=self._copies)
        self._has_advanced = False
        self._clock_lead = 0.0  # seconds by which that node's clock is ahead of this one

    def run(self, *, ask: bool = True) -> bool:
        """Returns whether all is done. Without `ask`, it goes by the manifest that it has."""
        original = self._original
        if not (self._is_welcome and (original.is_followed or original.is_considered)):
            self._give_up()
            return True
        if ask:
            self._renew_manifest()
        aim = parcels.digest_of(
            *(original.version, original.is_followed and self._interest.version, original.mirrored),
            *(self._is_allowed, settings.MIRROR_QUOTA),
        )
        # What could not be had is tried again in a minute, or as soon as there is somebody else to ask.
        stuck = parcels.digest_of(aim, [peer.pk for peer in self._suppliers], time.time() // RETRY_SECONDS)
        if original.settled not in (aim, stuck):
            self._save(settled="")
            manifest = self._manifest()
            is_done = self._settle(manifest) and manifest.is_ready
            self._save(settled=aim if is_done else "" if self._has_advanced else stuck)
        return original.settled == aim

    @property
    def is_in_touch(self) -> bool:
        return self._peer is not None

    @property
    def _suppliers(self) -> list[Peer]:
        return [self._peer, *self._mirrors] if self._peer else self._mirrors

    def _manifest(self) -> Manifest:
        return parcels.opened(self._original.pk, bytes(self._original.manifest))

    def _renew_manifest(self) -> None:
        """From the node itself. Failing that, from a mirror that has heard from it later than this node has."""
        is_away = not (self._peer and self._takes_manifest_from(self._peer))
        if is_away:
            self._peer = None
            for mirror in self._mirrors:
                self._takes_manifest_from(mirror)
        if (outdated := self._copies.exclude(error=AWAY * is_away)).exists():
            with writing():
                outdated.update(error=AWAY * is_away)

    def _takes_manifest_from(self, peer: Peer) -> bool:
        original = self._original
        wanted = ManifestWanted(original.pk, not original.is_considered, original.version)
        asked_at = time.time()
        try:
            reply = calling.ask(peer, parcels.MANIFEST, wanted, fetching.MESSAGE_SECONDS)
            answered_at, manifest = time.time(), parcels.opened(original.pk, reply.signed)
        except Refusal:
            return False
        if peer.pk == original.pk and reply.now is not None and not asked_at <= reply.now <= answered_at:
            # The least that it can be, so that no event is taken for older than it is.
            self._clock_lead = min(max(reply.now - answered_at, -CLOCK_SECONDS), CLOCK_SECONDS)
        if reply.signed and (peer.pk == original.pk or manifest.made > self._manifest().made):
            name = manifest.node.name or urlsplit(manifest.node.address).netloc
            self._save(manifest=reply.signed, version=manifest.version, name=name)
        return True

    @property
    def _voice(self) -> keeping.Voice:
        return keeping.Voice(str(self._original), self._is_allowed)

    def _settle(self, manifest: Manifest) -> bool:
        """Returns whether nothing is lacking."""
        original = self._original
        followed = self._interest.extent if original.is_followed else Extent()
        wants = Wants(manifest, followed, Extent.of(original.mirrored), MOST_FOLLOWED)
        self._remove_copies(keep=set(wants.shelves), listed={shelf.name for shelf in manifest.shelves})
        self._set_aside(wants)
        sources = {name: keeping.copy_of(original, shelf) for name, shelf in wants.shelves.items()}
        held = self._held()
        lacking = {key: want for key, want in wants.items() if key not in held or not held[key].meets(want)}
        for want, body in self._bodies(sorted(lacking.values(), key=lambda each: not each.label.are_events), held):
            if self._put(sources[want.shelf.name], want, body):
                del lacking[want.key]
                self._has_advanced = True

        whole = wants.shelves.keys() - {name for name, _ in lacking}
        events_lack = {want.shelf.name for want in lacking.values() if want.label.are_events}
        # Only now, or an event that has moved to another parcel would be removed, and then be news again.
        keeping.drop(
            [
                each.id
                for (name, digest), each in held.items()
                if (name, digest) not in wants and (name not in events_lack if each.label.are_events else name in whole)
            ]
        )
        for name in whole:
            heading = f'A copy of "{name}" of the node {original} ({original.pk}).'
            keeping.note_whole(sources[name], "\n".join([heading, *wants.summary(wants.shelves[name])]))
        in_hand = {each.label.cell for each in self._held(is_mirrored=True).values()}
        publishing.insert(in_hand & wants.mirrored.cells.keys(), of=original.pk)
        return not lacking

    def _held(self, **conditions: bool) -> dict[Key, Held]:
        fields = ("source__copy__name", "digest", "pk", "label", "is_mirrored", "is_outdated")
        return {
            (name, digest): Held(id, msgspec.json.decode(label, type=Label), *flags)
            for name, digest, id, label, *flags in self._parcels.filter(**conditions).values_list(*fields)
        }

    def _set_aside(self, wants: Wants) -> None:
        """What is no longer wanted goes at once. What has been superseded serves until its successor is here."""
        wording = parcels.digest_of(self._voice)
        is_reworded, held = wording != self._original.wording, self._held()
        followed = {key: each for key, each in held.items() if wants.concerns_subscribers(each.label)}
        # A node that keeps changing, and never hands over the rest, must not pile up parcels here.
        if parcels.weight_of(each.label for key, each in followed.items() if key not in wants) > MOST_FOLLOWED:
            followed = {key: each for key, each in followed.items() if key in wants}
        outdated = [
            each.id for key, each in held.items() if key not in wants or (is_reworded and each.label.are_events)
        ]
        keeping.mark(outdated, is_outdated=True)
        self._save(wording=wording)
        freed = [
            each for key, each in followed.items() if each.is_mirrored and not (key in wants and wants[key].to_mirror)
        ]
        keeping.mark([each.id for each in freed], is_mirrored=False)
        keeping.drop(
            [
                each.id
                for key, each in held.items()
                if key not in followed and not (each.is_mirrored and wants.mirrored.touches(each.label.cell))
            ]
        )
        self._make_room(0)

    def _make_room(self, weight: int) -> None:
        outdated = self._parcels.filter(is_mirrored=True, is_outdated=True).order_by("pk")
        while keeping.mirrored_weight() + weight > settings.MIRROR_QUOTA and (
            oldest := list(outdated.values_list("pk", flat=True)[:EVICTED_AT_ONCE])
        ):
            keeping.drop(oldest)

    def _bodies(self, wants: list[Want], held: dict[Key, Held]) -> Iterator[tuple[Want, bytes]]:
        """As many as can be had in one turn. Those that are here already are only to be filed anew."""
        deadline = time.monotonic() + TURN_SECONDS
        for want in wants:
            if found := held.get(want.key):
                for body in self._parcels.filter(pk=found.id).values_list("body", flat=True):
                    yield want, bytes(body)
        yield from fetching.bodies([want for want in wants if want.key not in held], self._suppliers, deadline)

    def _put(self, source: Source, want: Want, body: bytes) -> bool:
        if want.to_mirror:
            self._make_room(want.label.weight)
        since = self._interest.extent.since(want.label.cell)
        since = max(self._interest.time if since is None else since, self._original.lost.get(want.shelf.name, 0))
        return keeping.put(
            source,
            want.label,
            body,
            self._voice,
            since + self._clock_lead,
            to_mirror=want.to_mirror,
            is_followed=want.is_followed,
        )

    def _remove_copies(self, keep: set[str], listed: set[str]) -> None:
        original, now = self._original, time.time()
        gone = dict(Copy.objects.filter(original=original).exclude(name__in=keep).values_list("name", "source__name"))
        lost = {name: when for name, when in original.lost.items() if when > now - LOSS_REMEMBERED_SECONDS}
        self._save(lost=dict([*lost.items(), *dict.fromkeys(gone.keys() - listed, now).items()][-MOST_COPIES:]))
        for name in gone.values():
            remove(name)

    def _give_up(self) -> None:
        original = self._original
        publishing.insert([], of=original.pk)
        names = Copy.objects.filter(original=original).values_list("name", flat=True)
        self._remove_copies(keep=set(), listed=set(names) if self._is_welcome else set())
        self._save(version="", settled="", mirrored=[])
        if original.lost:
            self._save(manifest=b"")
        else:
            with writing():
                Original.objects.filter(pk=original.pk, is_followed=False, is_considered=False).delete()

    def _save(self, **fields: object) -> None:
        """Only these, as others decide what is wanted."""
        if changed := {name: value for name, value in fields.items() if getattr(self._original, name) != value}:
            with writing():
                Original.objects.filter(pk=self._original.pk).update(**changed)
            for name, value in changed.items():
                setattr(self._original, name, value)
