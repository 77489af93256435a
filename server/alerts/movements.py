"""What a report of positions means for the subscriptions that watch its device."""

from server.alerts import backlogs, trails, watches
from server.alerts.findings import Finding, Tracked
from server.alerts.journeys import Happenings, Journey
from server.alerts.queries import Questions
from server.alerts.registry import Registry
from server.common.wakeups import wake
from server.tracking import reports
from server.tracking.fixes import Fix
from server.tracking.sharing import audience_of, live_topic


def decide(registry: Registry, questions: Questions, report: reports.Pending) -> list[Finding]:
    device = Tracked(report.device, report.owner, report.group, report.name)
    audience = audience_of(device.id, device.owner)
    journey = Journey(registry, device, audience, report.id, report.received)
    previous, fixes = Fix.decode(report.previous), reports.fixes_in_order(report)
    findings = []

    if previous and 0 < report.earliest < previous.time:
        findings += wanted(registry, device, backlogs.take_in(journey, report, min(report.newest, previous.time)))
    if fixes:
        before = watches.stays_of(device.id)
        after = dict(before)
        findings += wanted(registry, device, journey.travel(after, previous, fixes))
        watches.save_stays(registry, device.id, before, after, fixes[-1], report.received)
        wake("sockets", map(live_topic, audience))

    for subscription in registry.attached_to(device.id, device.owner, device.group):
        if (window := journey.window_of(subscription)) is None:
            continue
        if subscription.target.on == "silent":
            due = report.received + subscription.target.seconds
            watches.save([watches.Timer(subscription.id, device.id, watches.SILENCE, report.received, due)])
            continue
        shown, last = list(filter(window.shows, fixes)), previous if window.shows(previous) else None
        findings += trails.follow_now_or_later(questions, subscription, device, shown, last)
    return findings


def wanted(registry: Registry, device: Tracked, happened: Happenings) -> list[Finding]:
    return [
        Finding(registry.by_id[id], transition.time, device, area, fix_age=transition.fix_age)
        for (id, area), transitions in happened.items()
        for transition in transitions
        if transition.on == registry.by_id[id].target.on
    ]
