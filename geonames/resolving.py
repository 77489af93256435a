"""Resolves a text's names together: places that are mentioned together tend to lie together.

Each name tells every other where it probably is, leaving out what it heard from that one (belief propagation).
So two obscure towns that are neighbours can outweigh two famous namesakes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from geonames import weights
from geonames.referents import Referent
from geonames.sphere import EARTH_RADIUS_METRES, metres_between, vector

Numbers = NDArray[np.float64]
ROUNDS = 3
SAME_PLACE_METRES = 30_000


class Name(NamedTuple):
    referents: Sequence[Referent]
    scores: Sequence[float]  # for each, the log-odds against the name being no place at all


def support_among(names: Sequence[Name], home: Referent | None) -> list[list[float]]:
    """For each name's referents, the log-odds that the other names and the source's home add."""
    referents = [referent for name in names for referent in name.referents]
    sizes = [len(name.referents) for name in names]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(names)), sizes)
    odds = np.exp([score for name in names for score in name.scores])
    affinity = _affinities([*referents, home] if home else referents)
    from_home = np.zeros(len(referents))
    if home:
        is_domestic = np.array([each.country_code == home.country_code != "" for each in referents])
        from_home, affinity = weights.HOME * affinity[-1, :-1] + weights.HOME_COUNTRY * is_domestic, affinity[:-1, :-1]
    affinity = affinity * (owner[:, None] != owner) / max(1, len(names) / weights.FEW_NAMES)

    heard = np.zeros((len(referents), len(names)))  # by each referent, from each name
    for _ in range(ROUNDS):
        from_others = np.maximum(heard.sum(axis=1, keepdims=True) - heard, 0) + from_home[:, None]
        belief = odds[:, None] * (1 + from_others)
        belief /= 1 + np.add.reduceat(belief, starts)[owner]
        heard = np.add.reduceat(affinity * belief[:, owner].T, starts, axis=1)
    return [part.tolist() for part in np.split(np.log1p(heard.sum(axis=1) + from_home), starts[1:])]


def is_same_place(one: Referent, other: Referent) -> bool:
    """A town and the district or region around it are one answer, not rivals."""
    is_around = other.contains(one) and other.kind != "country"
    return is_around or metres_between(one.lat, one.lon, other.lat, other.lon) <= SAME_PLACE_METRES


def _affinities(referents: Sequence[Referent]) -> Numbers:
    """How much likelier a mention of each place makes one of each other."""

    def column(values: Sequence[object]) -> NDArray[np.generic]:
        return np.array(values)[:, None]

    def same(values: Sequence[object]) -> Numbers:
        known = column([value or 0 for value in values])
        return np.asarray((known == known.T) & (known != 0), dtype=float)

    vectors = np.array([vector(each.lat, each.lon) for each in referents])
    squared_metres = np.maximum(2 - 2 * np.einsum("ik,jk", vectors, vectors), 0) * EARTH_RADIUS_METRES**2
    is_small = np.array([each.kind not in ("region", "country", "continent") for each in referents], dtype=float)
    is_region = np.array([each.kind == "region" for each in referents], dtype=float)
    is_country = 1 - is_small - is_region

    def nearness(metres: float) -> Numbers:
        return np.asarray(1 / (1 + squared_metres / metres**2) ** 2)

    in_one_region = same([each.geonames_id if each.kind == "region" else each.region_id for each in referents])
    in_one_country = same([int.from_bytes(each.country_code.encode()) for each in referents])
    return np.asarray(
        np.outer(is_small, is_small) * (weights.NEIGHBOURS * nearness(weights.NEIGHBOURHOOD_METRES))
        + in_one_region * np.where(np.add.outer(is_region, is_region), weights.IN_THE_REGION, weights.SAME_REGION)
        + in_one_country * np.where(np.add.outer(is_country, is_country), weights.IN_THE_COUNTRY, weights.SAME_COUNTRY)
        + (np.outer(is_region, is_region) + np.outer(is_country, is_country))
        * (weights.NEIGHBOURING_AREAS * nearness(weights.AREA_NEIGHBOURHOOD_METRES))
    )
