"""Whether a table is the next version of what its source holds. Ids alone do not tell: any table may count from 1."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator

from server.catalog.models import Source
from server.catalog.records import Record, decode
from server.geo.geodesic import distance
from server.language.families import families_of
from server.sources.files.records import GEOCODED
from server.sources.job import FEW_RESOURCES, Job, WouldRemoveMost

COMPARED = 200
NAMESAKES_KEPT = 5
LOST_SHARE = 0.5
SAME_SPOT_METRES, NEARBY_METRES, SAME_TOWN_METRES = 30, 250, 25_000


class Succession:
    """It compares a sample of the stored records with what the table has under their ids and names."""

    def __init__(self, job: Job) -> None:
        self._job, source = job, job.source
        self._stored: dict[str, Record] = {}
        self._is_reread = self._is_same_file = False
        if source.pk and not (source.live or job.mode.force or job.mode.dry):
            texts = source.resources.order_by("own_id").values_list("record", flat=True)[:COMPARED]
            self._stored = {record.source_id: record for record in map(decode, texts) if record.locations}
            before = Source.objects.get(pk=source.pk)
            self._is_same_file = job.mode.by_hand and before.address == source.address
            self._is_reread = self._is_same_file and before.options != source.options
        self.is_hand_made = job.mode.by_hand and 0 < len(self._stored) <= FEW_RESOURCES
        self._names = {record.name for record in self._stored.values()} - {""}
        self._first: list[Record] = []
        self._count = self._rough = 0
        self._by_id: defaultdict[str, list[Record]] = defaultdict(list)
        self._by_name: defaultdict[str, list[Record]] = defaultdict(list)

    def watched(self, records: Iterable[Record]) -> Iterator[Record]:
        if not self._stored:
            yield from records
            return
        for record in records:
            self._count += 1
            self._rough += not _is_exact(record)
            if self._count <= COMPARED:
                self._first.append(record)
            if record.source_id in self._stored and len(self._by_id[record.source_id]) < NAMESAKES_KEPT:
                self._by_id[record.source_id].append(record)
            if record.name in self._names and len(self._by_name[record.name]) < NAMESAKES_KEPT:
                self._by_name[record.name].append(record)
            yield record

    def check(self) -> None:
        """Other options for the same file are meant to change what it gives."""
        if not self._stored or not self._first or self._is_reread:
            return
        name = self._job.source.name
        were_rough = sum(not _is_exact(old) for old in self._stored.values()) / len(self._stored)
        if self._rough / self._count - were_rough >= LOST_SHARE:
            raise self._refusal(f'Most of its rows have lost their positions, so "{name}" would become less exact.')
        listed = [old for old in self._stored.values() if old.source_id in self._by_id]
        strangers = [old for old in listed if not self._is_among(old, self._by_id[old.source_id])]
        if 2 * len(strangers) > len(listed) and not (self._is_same_file and len(self._stored) == 1):
            if _most(self._is_among(old, self._by_name[old.name]) for old in strangers):
                raise self._refusal(
                    f'Its ids now stand for other places of "{name}", as if they only counted the rows.'
                    " --id-column names a better column, or none."
                )
            raise self._refusal(f'Its ids stand for other places than in "{name}": it seems to be another table.')
        if self.is_hand_made and not self._has_enough_in_common():
            raise self._refusal(f'It has next to nothing in common with "{name}": it seems to be another table.')

    def _has_enough_in_common(self) -> bool:
        """A small file that is edited by hand may well change a lot."""
        kept = sum(
            self._is_among(old, [*self._by_id[old.source_id], *self._by_name[old.name], *self._first])
            for old in self._stored.values()
        )
        if self._is_same_file and (kept or len(self._stored) == 1):
            return True
        return 2 * kept >= min(len(self._stored), len(self._first))

    def _is_among(self, old: Record, candidates: list[Record]) -> bool:
        return any(self._is_the_same(old, new) for new in candidates)

    def _is_the_same(self, old: Record, new: Record) -> bool:
        metres = distance(old.locations[0].point, new.locations[0].point)
        kinds = families_of(old.categories), families_of(new.categories)
        if old.name and old.name == new.name:
            return self._is_same_file or metres <= SAME_TOWN_METRES
        if all(kinds) and kinds[0].isdisjoint(kinds[1]):
            return False
        if old.source_id == new.source_id and not (old.name and new.name):
            return metres <= SAME_TOWN_METRES
        if not (_is_exact(old) and _is_exact(new)):  # a town's middle is shared by all
            return bool(old.address.street) and old.address.house == new.address.house and metres <= SAME_TOWN_METRES
        is_renamed = old.source_id == new.source_id and new.name not in self._names
        return metres <= (NEARBY_METRES if is_renamed or not (old.name or new.name) else SAME_SPOT_METRES)

    def _refusal(self, reason: str) -> WouldRemoveMost:
        name = shlex.quote(self._job.source.name)
        if self._job.mode.by_hand:
            return WouldRemoveMost(
                f"{reason} Give it a name of its own with --name, or replace that source with --name {name}."
            )
        return WouldRemoveMost(
            f"{reason} If that is right, accept it in the admin or with `hereabouts source run --force {name}`."
        )


def _is_exact(record: Record) -> bool:
    return record.tags.get(GEOCODED, "house") == "house"


def _most(truths: Iterable[bool]) -> bool:
    found = list(truths)
    return 2 * sum(found) >= len(found)
