"""Takes one device's fixes through the fences that watch it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from server.alerts import fences
from server.alerts.fences import Stay, Transition
from server.alerts.findings import Tracked
from server.alerts.registry import Armed, Fence, Registry
from server.tracking.fixes import Fix
from server.tracking.sharing import Window

Happenings = dict[Fence, list[Transition]]


class Journey:
    """One report of one device."""

    def __init__(
        self, registry: Registry, device: Tracked, audience: Mapping[int, Window], report: int, received: float
    ) -> None:
        self.device = device
        self._registry, self._audience, self._report, self._received = registry, audience, report, received
        self._windows: dict[int, Window | None] = {}

    def window_of(self, subscription: Armed) -> Window | None:
        """What the subscription may see of this report, if it is concerned with it at all."""
        device = self.device
        concerned = (
            subscription.covers(device.id, device.owner, device.group)
            and subscription.after_report < self._report
            and subscription.definition.is_active(self._received)
        )
        return self._audience.get(subscription.owner) if concerned else None

    def travel(self, stays: dict[Fence, Stay], previous: Fix | None, fixes: Sequence[Fix]) -> Happenings:
        """Brings `stays` up to date. Only fences near the way, and those that the device is in, are tested."""
        happened: Happenings = defaultdict(list)
        legs = list(zip([previous, *fixes], fixes, strict=False))
        nearby = self._registry.fences.meeting([_box_of_leg(*leg) for leg in legs])
        by_id, windows = self._registry.by_id, self._windows
        for (before, fix), shortlist in zip(legs, nearby, strict=True):
            for fence in {*shortlist, *stays}:
                id, area = fence
                if id not in windows:
                    windows[id] = self.window_of(by_id[id])
                if (window := windows[id]) is None or not window.shows(fix):
                    continue
                subscription = by_id[id]
                stay, transitions = fences.advance(
                    subscription.areas[area],
                    stays.pop(fence, None),
                    before if window.shows(before) else None,
                    fix,
                    subscription.target.seconds,
                )
                if stay:
                    stays[fence] = stay
                if transitions:
                    happened[fence] += transitions
        return happened

    def replay(self, start: Fix | None, known: Sequence[Fix], with_late: Sequence[Fix]) -> Happenings:
        """What late fixes reveal about a stretch that has been decided without them. The present stays as it is."""

        def run(fixes: Sequence[Fix]) -> Happenings:
            stays: dict[Fence, Stay] = {}
            self.travel(stays, None, [start] if start else [])
            # When a stay that was under way began is not known here, and its dwell is the present's business.
            return self.travel({fence: Stay(stay.since) for fence, stay in stays.items()}, start, fixes)

        before = run(known)
        return {fence: fences.newly_revealed(before[fence], after) for fence, after in run(with_late).items()}


def _box_of_leg(before: Fix | None, fix: Fix) -> tuple[float, float, float, float]:
    if before is None or not fences.may_cross(before, fix):
        return fix.lon, fix.lat, fix.lon, fix.lat
    west, east = (before.lon, fix.lon) if before.lon < fix.lon else (fix.lon, before.lon)
    south, north = (before.lat, fix.lat) if before.lat < fix.lat else (fix.lat, before.lat)
    return (west, south, east, north) if east - west <= 180 else (-180, south, 180, north)
