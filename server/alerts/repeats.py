"""Which records of a place, or copies of a text, have said before what a change says."""

from server.catalog.changes import Edit
from server.catalog.records import Entry


def said_before(edit: Edit, twins: list[Entry]) -> list[Entry]:
    """`twins` are as they were at the time of the change. If any of these matched, it raises no alert."""
    if edit.escalates:  # which is news, unless another feed's copy of the warning brought it
        return [twin for twin in twins if twin.record.is_severe and twin.record.severity == edit.after.record.severity]
    # A first load queues nothing, but what it added later has a higher id.
    return [edit.before, *twins] if edit.before else [twin for twin in twins if twin.id < edit.after.id]
