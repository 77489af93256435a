"""What a run did, and how that is put into words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from server.catalog.models import Source
from server.catalog.records import Record

EXAMPLES_FOR_A_REASON = 10
PREVIEWED = 10
PLURALS = {
    "place": "places",
    "address": "addresses",
    "street": "streets",
    "locality": "towns, districts, postcodes and boundaries",
    "page": "pages",
    "feed": "feeds",
    "event": "events",
}
_LONGEST_VALUE = 60


@dataclass
class Report:
    source: Source
    unit: str = "rows"  # what the input is counted in
    notes: list[str] = field(default_factory=list)  # what was chosen or assumed
    counts: dict[str, int] = field(default_factory=dict)  # by kind
    outcome: Counter[str] = field(default_factory=Counter)  # added, changed, unchanged, removed
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    examples: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    preview: list[Record] = field(default_factory=list)
    not_modified: bool = False

    def skip(self, reason: str, where: str, value: str = "") -> None:
        self.skipped[reason] += 1
        if self.skipped[reason] <= EXAMPLES_FOR_A_REASON:
            self.examples[reason].append(f"{where} ({value[:_LONGEST_VALUE]})" if value else where)

    def lines(self) -> Iterator[str]:
        yield from self.notes
        for kind in {**dict.fromkeys(kind for kind in PLURALS if kind in self.counts), **self.counts}:
            yield f"{self.counts[kind]:>12,} {PLURALS.get(kind, kind)}"
        if self.outcome:
            yield (
                ", ".join(f"{self.outcome[way]:,} {way}" for way in ("added", "changed", "unchanged", "removed")) + "."
            )
        yield f"Skipped {self.skipped.total():,} {self.unit}{':' if self.skipped else '.'}"
        for reason, count in self.skipped.most_common():
            yield f"{count:>12,} {self.explained(reason)}"

    def explained(self, reason: str) -> str:
        examples = self.examples.get(reason, [])
        more = self.skipped[reason] - len(examples)
        return f"{reason}: {', '.join(examples)}{f' and {more:,} more' if more else ''}" if examples else reason
