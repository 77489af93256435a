"""How the SQLite index lays out its row ids, so that what a search wants is a range inside every posting list.

0 | cell key (45 bits) | slot (17 bits)     located things, along the z-curve
1 | rank (14 bits)     | resource (48 bits) prominent things, most prominent first; then those without a location
"""

from server.geo.cells import KEY_BITS

SLOT_BITS = 17
SLOTS = 1 << SLOT_BITS
LOCATED_END = 1 << KEY_BITS + SLOT_BITS

_RESOURCE_BITS = 48
_RANKS = 1_000
UNLOCATED_START = LOCATED_END + (_RANKS + 1 << _RESOURCE_BITS)
UNLOCATED_END = UNLOCATED_START + (1 << _RESOURCE_BITS)


def prominent_key(resource: int, prominence: float) -> int:
    return LOCATED_END + (round((1 - min(prominence, 1)) * _RANKS) << _RESOURCE_BITS) + resource


def resource_of(key: int) -> int:
    """Of a key that is not a located one."""
    return key & (1 << _RESOURCE_BITS) - 1
