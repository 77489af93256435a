"""Fixes that arrive after newer ones. They alert for the visits that only they reveal."""

import time

from server.alerts.findings import Tracked
from server.alerts.journeys import Happenings, Journey
from server.alerts.models import Backlog
from server.alerts.registry import Registry
from server.tracking import reports
from server.tracking.sharing import audience_of

# A backlog that breaks off inside an area waits this long for its next piece, which tells when the device left.
PATIENCE_SECONDS = 4


def take_in(journey: Journey, report: reports.Pending, newest: float) -> Happenings:
    backlog = Backlog.objects.filter(device=report.device).first()
    backlog = backlog or Backlog(device_id=report.device, earliest=report.earliest, newest=newest)
    backlog.earliest, backlog.newest = min(backlog.earliest, report.earliest), max(backlog.newest, newest)
    backlog.report, backlog.due = report.id, report.received + PATIENCE_SECONDS
    backlog.save()
    return _replay(journey, backlog, is_over=False)


def settle(registry: Registry, until: float) -> list[tuple[Tracked, Happenings]]:
    """Those that have waited in vain."""
    settled = []
    for backlog in Backlog.objects.filter(due__lte=until).select_related("device"):
        device = Tracked.of(backlog.device)
        journey = Journey(registry, device, audience_of(device.id, device.owner), backlog.report, time.time())
        settled.append((device, _replay(journey, backlog, is_over=True)))
    return settled


def _replay(journey: Journey, backlog: Backlog, *, is_over: bool) -> Happenings:
    stretch = reports.late_stretch(journey.device.id, backlog.report, backlog.earliest, backlog.newest)
    happened = journey.replay(stretch.start, stretch.known, stretch.with_late) if stretch else {}
    last = stretch.last_late if stretch else 0
    if not is_over and any(transition.time > last for transitions in happened.values() for transition in transitions):
        return {}
    if stretch:
        reports.mark_replayed(stretch)
    backlog.delete()
    # That it was outside some time later is known. How long it stayed is not.
    return {
        fence: [each for each in found if each.on != "dwell" or each.time <= last] for fence, found in happened.items()
    }
