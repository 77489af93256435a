"""How matches of a name are ordered: score = text + prominence + distance. Every weight is named here."""

import math
from typing import NamedTuple

from server.catalog.records import Record
from server.language.tokens import words as words_of
from server.search.query import Match, Reading

# Text
WHOLE_NAME = 1.0
OTHER_NAME_COST = 0.05  # a translation, an old name or a brand, against the main name
NAMED_KIND = 0.97  # "apteekki": only a namesake about as near comes before the nearest pharmacy
SUGGESTED_KIND = 0.8  # "pizza": above half a name, below a whole one
PART_OF_NAME = 0.6
COVERAGE_WEIGHT = 0.3  # times the share of the name that was typed
OUTSIDE_NAME_COST = 0.1  # times the share of the query that only the kind or the address explains
NOT_IN_NAME = 0.55

# Enough for a city on another continent to beat a pub of its name next door, and too little for a village to.
PROMINENCE_WEIGHT = 0.55

# Distance
TENFOLD_DISTANCE_COST = 0.125
NEXT_DOOR_METRES = 200  # differences well below this hardly count
LOCALITY_REACH_METRES = 3_000  # a town is here long before its centre is
UNLOCATED_METRES = 50_000  # what has no location ranks as if it were this far


class Score(NamedTuple):
    text: float
    prominence: float
    distance: float

    @property
    def total(self) -> float:
        return self.text + self.prominence + self.distance


def score(reading: Reading, match: Match) -> Score:
    record = match.entry.record
    text, prominence = _text_score(set(reading.words), record), PROMINENCE_WEIGHT * record.prominence
    if not reading.named_kinds.isdisjoint(record.categories):
        text, prominence = NAMED_KIND, 0.0  # among places of the kind that was asked for, only nearness counts
    elif not reading.suggested_kinds.isdisjoint(record.categories) and text < WHOLE_NAME:
        text, prominence = SUGGESTED_KIND, 0.0
    metres = match.distance if match.location else UNLOCATED_METRES
    if record.kind == "locality":
        metres = max(metres - LOCALITY_REACH_METRES, 0)
    return Score(text, prominence, -TENFOLD_DISTANCE_COST * math.log10(1 + metres / NEXT_DOOR_METRES))


def _text_score(typed: set[str], record: Record) -> float:
    best = NOT_IN_NAME
    for name in record.names:
        words = set(words_of(name))
        if shared := len(words & typed):
            quality = WHOLE_NAME if shared == len(words) else PART_OF_NAME + COVERAGE_WEIGHT * shared / len(words)
            quality -= OUTSIDE_NAME_COST * (1 - shared / len(typed))
            best = max(best, quality - (0 if name == record.name else OTHER_NAME_COST))
    return best
