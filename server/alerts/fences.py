"""When a device has entered, left or dwelt in an area. Pure functions of the fixes and their own times."""

from typing import Literal, NamedTuple

from server.geo.areas import Area
from server.geo.geodesic import distance
from server.tracking.fixes import Fix

# To leave, a device must be outside by this much more than its accuracy, so jitter at the edge is not a leave.
DEAD_BAND_METRES = 15
# A fix is believed to be where it says if its accuracy is no worse than the area's radius, within these bounds.
BELIEVED_ACCURACY_METRES = (50, 100)
# A vaguer one counts as inside only if it lies at least this share of its accuracy within the edge.
VAGUE_DEPTH_SHARE = 0.75
# A device is taken to have gone straight from one fix to the next only within these.
LONGEST_CROSSING_SECONDS = 120
FASTEST_METRES_A_SECOND = 100


class Stay(NamedTuple):
    since: float
    dwell_pending: bool = False


class Transition(NamedTuple):
    on: Literal["enter", "leave", "dwell"]
    time: float
    fix_age: float | None = None  # of a dwell: how old the last fix was at that time


def is_inside(area: Area, fix: Fix) -> bool:
    if not area.contains(fix.point):
        return False
    return _is_believed(area, fix) or not area.has_edge_within(VAGUE_DEPTH_SHARE * (fix.accuracy or 0), fix.point)


def is_outside(area: Area, fix: Fix) -> bool:
    """A fix that is neither inside nor outside changes nothing."""
    return not (area.contains(fix.point) or area.has_edge_within(DEAD_BAND_METRES + (fix.accuracy or 0), fix.point))


def may_cross(previous: Fix, fix: Fix) -> bool:
    return 0 < fix.time - previous.time <= LONGEST_CROSSING_SECONDS


def advance(
    area: Area, stay: Stay | None, previous: Fix | None, fix: Fix, dwell_seconds: float = 0
) -> tuple[Stay | None, list[Transition]]:
    """The device's state after the fix, and what happened on the way. Without a stay, it is outside."""
    transitions, leaves_at = [], fix.time
    if stay is None:
        if is_inside(area, fix):
            enters_at = fix.time
        elif previous and (crossing := _crossing(area, previous, fix)):
            enters_at, leaves_at = crossing
        else:
            return None, []
        stay = Stay(enters_at, dwell_pending=dwell_seconds > 0)
        transitions.append(Transition("enter", enters_at))
    leaves = is_outside(area, fix)
    due = stay.since + dwell_seconds
    if stay.dwell_pending and (due < leaves_at if leaves else due <= fix.time):
        age = 0 if due == fix.time or previous is None else max(due - previous.time, 0)
        transitions.append(Transition("dwell", due, age))
        stay = Stay(stay.since)
    if leaves:
        return None, [*transitions, Transition("leave", leaves_at)]
    return stay, transitions


def newly_revealed(before: list[Transition], after: list[Transition]) -> list[Transition]:
    """What a stretch of track shows with its late fixes, beyond what it showed, and alerted, without them.

    Late fixes can move a known transition earlier. That is the same transition, and not a second one.
    """
    remaining = list(after)
    for known in before:
        alike = [transition for transition in remaining if transition.on == known.on]
        if alike:
            earlier = [transition for transition in alike if transition.time <= known.time]
            remaining.remove(earlier[-1] if earlier else alike[0])
    return remaining


def _is_believed(area: Area, fix: Fix) -> bool:
    least, most = BELIEVED_ACCURACY_METRES
    return not fix.accuracy or fix.accuracy <= least or fix.accuracy <= min(area.size, most)


def _crossing(area: Area, previous: Fix, fix: Fix) -> tuple[float, float] | None:
    """When the device went in and came out between two fixes that both lie outside."""
    if not (may_cross(previous, fix) and _is_believed(area, previous) and _is_believed(area, fix)):
        return None
    seconds = fix.time - previous.time
    passage = area.passage(previous.point, fix.point, max(previous.accuracy or 0, fix.accuracy or 0))
    if passage is None or distance(previous.point, fix.point) > FASTEST_METRES_A_SECOND * seconds:
        return None
    return previous.time + passage[0] * seconds, previous.time + passage[1] * seconds
