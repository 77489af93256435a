"""Which of the places that a text mentions it is about."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from geonames import weights
from geonames.referents import Mention, Referent
from geonames.text import title_end
from geonames.toponyms import Toponyms

Votes = Mapping[Referent, float]


class Focus(NamedTuple):
    referent: Referent
    confidence: float


def focus_of(mentions: Sequence[Mention], text: str, toponyms: Toponyms) -> list[Focus]:
    """Goes down from countries to towns, as far as the mentions agree."""
    votes, surest = defaultdict[Referent, float](float), defaultdict[Referent, float](float)
    body_start = title_end(text)
    for start, _, referent, confidence, part in mentions:
        if referent.kind != "continent" and confidence >= weights.LEAST_FOR_A_FOCUS:
            weight = (
                weights.IN_TITLE if start < body_start else weights.IN_LEAD if start < weights.LEAD_CHARACTERS else 1
            )
            votes[referent] += confidence * weight * weights.AS_A_PART[part]
            surest[referent] = max(surest[referent], confidence)
    if sum(votes.values()) < weights.LEAST_VOTES + min(
        len(text) * weights.VOTES_PER_CHARACTER, weights.MOST_FOR_LENGTH
    ):
        return []
    levels: list[Callable[[Referent], Referent | None]] = [
        lambda place: toponyms.country(place.country_code),
        lambda place: toponyms.area(place.region_id),
        lambda place: toponyms.area(place.district_id),
        lambda place: place,
    ]
    total = sum(votes.values())
    found = []
    for place in _narrowed(None, votes, levels):
        related = [each for each in votes if each == place or place.contains(each) or each.contains(place)]
        share = sum(votes[each] for each in related) / total
        certainty = max(surest[each] for each in related if not each.contains(place))
        found.append(Focus(place, round(certainty * (1 + share) / 2, 3)))
    return found[: weights.MOST_FOCUSES]


def _narrowed(
    area: Referent | None, votes: Votes, levels: Sequence[Callable[[Referent], Referent | None]]
) -> list[Referent]:
    """The parts of the area that stand out among the votes, or else the area itself. None is the world."""
    whole = [area] if area else []
    if not levels:
        return whole
    parts = defaultdict[Referent, dict[Referent, float]](dict)
    for place, weight in votes.items():
        if place != area:
            parts[levels[0](place) or place][place] = weight
    if not parts:
        return whole
    sums = {part: sum(inside.values()) for part, inside in parts.items()}
    ranked = sorted(sums, key=lambda part: -sums[part])
    leading = [part for part in ranked if sums[part] >= weights.RIVAL_SHARE * sums[ranked[0]]]
    is_scattered = len(leading) > weights.MOST_FOCUSES or _sum(sums, leading) < weights.MAJORITY * _sum(sums, ranked)
    is_passing = area is not None and _sum(sums, leading) < weights.PART_SHARE * votes.get(area, 0)
    if is_scattered or is_passing:
        return whole
    return [place for part in leading for place in _narrowed(part, parts[part], levels[1:])]


def _sum(votes: Votes, places: Iterable[Referent]) -> float:
    return sum(votes[place] for place in places)
