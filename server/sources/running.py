"""Runs sources: one that is loaded by hand, one that is asked for by name, or the next that is due."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from server.catalog.models import Source
from server.catalog.staging import Staging
from server.common import outages
from server.common.errors import Refusal
from server.common.garbage import seldom_collected
from server.common.progress import SILENT, Progress
from server.outbound.download import Declined, NotModified, discard
from server.sources import addresses, defining, schedule, staleness, types
from server.sources.database.urls import is_postgresql
from server.sources.defining import NO_WISHES, Wishes
from server.sources.job import Job, Mode, WouldRemoveMost
from server.sources.names import checked_name, source_named
from server.sources.removal import remove
from server.sources.report import Report
from server.sources.schedule import Request
from server.sources.workspace import download_path, workspace

logger = logging.getLogger(__name__)


def load(
    address: str | Path, name: str = "", wishes: Wishes = NO_WISHES, progress: Progress = SILENT, *, dry: bool = False
) -> Report:
    """Makes a source, or makes the one of that name match the input. A failure leaves no trace."""
    given, address = str(address), defining.usual_address(str(address))
    source_name = checked_name(name or defining.default_name(address))
    with workspace(source_name) as folder, ExitStack() as stack:
        source = Source.objects.filter(name=source_name).first() or Source(name=source_name)
        defining.check_is_no_copy(source)
        defining.take_password(source, given)
        if source.address != address:
            if (addresses.is_remote(source.address) or is_postgresql(source.address)) and not name:
                raise Refusal(
                    f'"{source_name}" comes from {addresses.shown(source.address)}. Give this a name of its own with'
                    f" --name, or replace that source with --name {source_name}."
                )
            _point_at(source, address)
        if source.interval is None and addresses.is_path(address):
            source.interval = 0
        defining.grant(source, wishes)
        if source.pk and not dry:
            progress = stack.enter_context(schedule.leased(source, progress))
        return _perform(source, folder, Mode(by_hand=True, force=bool(name), dry=dry), progress)


def run(name: str, progress: Progress = SILENT, *, force: bool = False) -> Report:
    """Fetches the source now, and records how that went."""
    with workspace(name, waiting=progress) as folder:
        source = source_named(name)
        defining.check_is_no_copy(source)
        if not source.address:
            raise Refusal(
                f'"{name}" has no address to fetch. `hereabouts load FILE --name {shlex.quote(name)}` updates it.'
            )
        with schedule.leased(source, progress) as activity, _recording_failure(source):
            schedule.begin(source)
            return _perform(source, folder, Mode(force=force or source.request == Request.FORCE), activity)


def run_next_due(*, urgent_only: bool = False) -> bool:
    """Returns whether there was one. Whatever goes wrong is that source's own affair."""
    source = schedule.claim(urgent_only=urgent_only)
    if source is None:
        return False
    try:
        if source.request == Request.REMOVE:
            with schedule.leased(source, SILENT) as activity:
                remove(source.name, activity)
        else:
            run(source.name)
    except Refusal:
        logger.warning("Source %d was not refreshed. `hereabouts source show` says why.", source.pk)
    except Exception:
        logger.exception("Source %d failed", source.pk)
    return True


def _point_at(source: Source, address: str) -> None:
    """Forgets what belonged to the old address and its type. The next version of a table keeps its options."""
    if addresses.is_remote(source.address) or addresses.is_remote(address):
        source.interval, source.interval_is_fixed = None, False
    if Path(addresses.file_name(source.address)).suffix != Path(addresses.file_name(address)).suffix:
        source.options = {}
    if (old_type := types.TYPES.get(source.type)) and source.credit == old_type.credit != "":
        source.credit = source.credit_url = source.licence = ""
    source.address, source.type, source.urgent = address, "", False


@contextmanager
def _recording_failure(source: Source) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        schedule.put_back(source)
        raise
    except Refusal as refusal:
        cause = refusal.__cause__
        held = isinstance(cause, WouldRemoveMost)
        schedule.fail(
            source, str(refusal), held=held, retry_after=cause.retry_after if isinstance(cause, Declined) else 0
        )
        if held and not source.held:
            staleness.report_held(source, str(cause))
        raise
    except Exception as error:
        reason = error.strerror if isinstance(error, OSError) else None
        told = f"{reason}." if reason else f"An unexpected {type(error).__name__}: see the server's log."
        schedule.fail(source, outages.explained(error) or told)
        raise


def _perform(source: Source, folder: Path, mode: Mode, progress: Progress) -> Report:
    with closing(Staging(folder / "staging.sqlite")) as staging, seldom_collected():
        job = Job(source, folder, staging, mode, progress)
        try:
            job.report.not_modified = True
            with suppress(NotModified):
                _type_of(job).run(job)
                job.report.not_modified = False
        except Exception as error:
            # Libraries have their own ways to fail on a full disk, and some blame the file.
            if outages.explained(error) == outages.FULL_DISK or outages.is_disk_full():
                what = "was not loaded to its end" if job.has_begun_to_write else "was not loaded, and nothing changed"
                raise outages.Outage(f"{job.file_name} {what}. {outages.FULL_DISK}") from error
            if job.has_begun_to_write or not isinstance(error, Refusal):
                raise
            raise Refusal(f"{job.file_name} was not loaded, and nothing changed. {error}") from error
    if not mode.dry:
        schedule.succeed(source, job.memory, None if job.report.not_modified else "\n".join(job.report.lines()))
        discard(download_path(source.name))
    return job.report


def _type_of(job: Job) -> types.SourceType:
    """Also gives the source whatever the operator has left to its type."""
    source = job.source
    source.type = source.type or types.detected(job)
    source_type = types.type_named(source.type)
    if source.interval is None:
        source.interval = source_type.interval
    source.live |= source_type.live and source.loaded_at is None
    for field in ("visibility", "credit", "credit_url", "licence"):
        setattr(source, field, getattr(source, field) or getattr(source_type, field))
    return source_type
