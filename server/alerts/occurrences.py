"""A recurring event is one alert, however many dates it has."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from server.alerts.findings import Finding
from server.alerts.receipts import series_of


def recurs(tags: Mapping[str, str]) -> bool:
    return "series" in tags and "feed" in tags and "identifier" not in tags  # which the series of a warning has


def one_for_each_series(findings: Sequence[Finding]) -> list[Finding]:
    """The earliest date stands for the rest."""
    groups: dict[object, list[Finding]] = defaultdict(list)
    for number, finding in enumerate(findings):
        found = finding.resource and finding.resource["properties"]
        if found and found["kind"] == "event" and recurs(found["tags"]):
            groups[finding.subscription.id, finding.device, series_of(found), finding.turn].append(finding)
        else:
            groups[number].append(finding)
    return [
        group[0] if len(group) == 1 else min(group, key=_start_of)._replace(has_more_dates=True)
        for group in groups.values()
    ]


def _start_of(finding: Finding) -> str:
    return str(finding.described["starts"])
