"""One run of one source. It gives a source type its input, and takes the records that the type reads from it."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from server.catalog.models import Source
from server.catalog.records import Record
from server.catalog.staging import Staging
from server.catalog.writing import own_ids_of
from server.common.errors import Refusal
from server.common.locks import writing
from server.common.progress import Progress
from server.geo.box import Box
from server.index import indexer
from server.maps.store import tiles_name
from server.outbound.download import NotModified, Version
from server.sources import addresses, fetching, formats
from server.sources.indexing import indexed_meanwhile
from server.sources.options import Options
from server.sources.report import PREVIEWED, Report
from server.sources.vicinity import Vicinity, vicinity_of
from server.sources.workspace import kept_names
from server.storage.files import files

# An input that shares less than this with its source is probably cut short, or another file of the same name.
LEAST_SHARE_KEPT = 0.5
FEW_RESOURCES = 50  # a hand-made file of the same spot may well change that much
DEFINITION = [
    "type",
    "address",
    "credentials",
    "options",
    "visibility",
    "live",
    "interval",
    "interval_is_fixed",
    "credit",
    "credit_url",
    "licence",
]


class Mode(NamedTuple):
    by_hand: bool = False  # someone is loading this very file, so it is read even if it has not changed
    force: bool = False  # it is read in any case, and may remove most of the source
    dry: bool = False


class WouldRemoveMost(Refusal):
    pass


class Job:
    def __init__(self, source: Source, folder: Path, staging: Staging, mode: Mode, progress: Progress) -> None:
        self.source, self.folder, self.staging, self.mode, self.progress = source, folder, staging, mode, progress
        self.options = msgspec.convert(source.options, Options)
        self.vicinity: Vicinity | None = vicinity_of(self.options)
        self.report = Report(source)
        self.file_name = addresses.file_name(source.address)
        # Kept for the next run, if this one ends well.
        self.memory: dict[str, Any] = {} if mode.by_hand or mode.force else dict(source.memory)
        self.has_begun_to_write = False
        self.fetched_url = ""  # after redirects

    @cached_property
    def path(self) -> Path:
        """The file at the source's address. Raises NotModified, which ends the run, if it is as it was."""
        known = Version(*self.memory.get("version", ()))
        fetched = fetching.fetch_source(self.source, known, self.options.checksum, self.progress)
        self.report.notes += filter(None, [fetched.note])
        self.fetched_url = fetched.url
        earlier = self.memory.get("digest")
        self.memory |= {"version": fetched.version, "digest": fetching.digest_of(fetched.path)}
        if earlier == self.memory["digest"]:
            raise NotModified
        return fetched.path

    @cached_property
    def format(self) -> str:
        return formats.format_of(self.path)

    def stage(self, records: Iterable[Record], *, keep_twins: bool = False) -> None:
        """Of records with the same id the last counts, unless `keep_twins`."""
        (self.staging.add_every if keep_twins else self.staging.add)(self._wanted(records))

    def commit(self, *, may_be_empty: bool = False, is_a_home: bool = True, may_lose_most: bool = False) -> None:
        """Makes the source hold what is staged, and returns once that is searchable. A dry run stops short of it."""
        source, report = self.source, self.report
        report.counts = self.staging.counts()
        if not report.counts and not may_be_empty:
            self._check_emptiness()
        if self.mode.dry:
            return
        if source.pk and not (source.live or self.mode.force or may_lose_most):
            self._check_loss()
        self.save_definition()
        is_alone = not Source.objects.exclude(pk=source.pk).exclude(centre=None).exists()
        is_a_home = (is_a_home and not source.live) or is_alone
        with indexed_meanwhile(sum(report.counts.values()), self.progress):
            report.outcome = self.staging.apply(source, self.progress, is_a_home=is_a_home)
        indexer.catch_up(self.progress, changed=report.outcome.total() - report.outcome["unchanged"])

    def save_definition(self) -> None:
        """From here on the source exists. It is no longer known to match any version of its input."""
        source, self.has_begun_to_write = self.source, True
        source.options, source.memory = {k: v for k, v in source.options.items() if k != "checksum"}, {}
        if Source.objects.filter(pk=source.pk).exclude(type=source.type).exists():
            for name in (tiles_name(source.pk), *kept_names(source.pk)):  # of what it was before
                files().remove(name)
        with writing():
            if source.pk is None or self.mode.by_hand:
                source.save(update_fields=source.pk and [*DEFINITION, "memory"])
                return
            # The operator may have edited it since this run began, so only what is still open is filled in.
            stored = Source.objects.filter(pk=source.pk)
            stored.update(memory={})
            for name in ("type", "visibility", "credit", "credit_url", "licence"):
                stored.filter(**{name: ""}).update(**{name: getattr(source, name)})
            stored.filter(interval=None).update(interval=source.interval)
            stored.filter(loaded_at=None, live=False).update(live=source.live)
            if self.options.checksum:
                stored.update(options=source.options)

    def _wanted(self, records: Iterable[Record]) -> Iterator[Record]:
        vicinity, preview = self.vicinity, self.report.preview
        if vicinity:
            self.report.notes.append(f"Kept what is within {vicinity.metres / 1000:g} km of {vicinity.name}.")
        for record in records:
            if vicinity and all(each.distance_from(vicinity.centre) > vicinity.metres for each in record.locations):
                self.report.skipped["outside the radius"] += 1
                continue
            if len(preview) < PREVIEWED:
                preview.append(record)
            yield record

    def _check_emptiness(self) -> None:
        """Only an input without rows says "all clear". One whose rows cannot be read says nothing."""
        skipped, source = self.report.skipped, self.source
        unreadable = Counter({reason: skipped[reason] for reason in self.report.examples})
        if unreadable:
            reason, count = unreadable.most_common(1)[0]
            raise Refusal(f"None of its {self.report.unit} could be loaded. {count:,} {self.report.explained(reason)}.")
        if not source.live and (self.mode.by_hand or not source.loaded_at):
            raise Refusal(f"It has no places{' within the radius' if self.vicinity else ''}.")

    def _check_loss(self) -> None:
        source, box = self.source, self.staging.box()
        stored = source.resources.count()
        same_spot = source.box is None or box is None or box.grown(0.01, 0.01).contains(Box(*source.box).centre)
        if self.mode.by_hand and stored <= FEW_RESOURCES and same_spot:
            return
        kept = sum(self.staging.has(own_id) for own_ids in own_ids_of(source) for own_id in own_ids)
        if kept >= LEAST_SHARE_KEPT * stored:
            return
        loss = f'It would remove {stored - kept:,} of the {stored:,} resources of "{source.name}"'
        if self.mode.by_hand:
            raise WouldRemoveMost(
                f"{loss}: it is another region, or is cut short."
                f" Give it a name of its own with --name, or replace that source with --name {source.name}."
            )
        command = f"hereabouts source run --force {shlex.quote(source.name)}"
        raise WouldRemoveMost(f"{loss}. If that is right, accept it in the admin or with `{command}`.")
