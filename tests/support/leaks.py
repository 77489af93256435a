"""Looks through what passed between nodes for what must not."""

import base64
import re
import struct
import zlib
from contextlib import suppress

from server.community.coarseness import FINEST_LEVEL
from server.community.directory import entries, tree
from server.community.signing import HEAD_BYTES
from server.geo.cells import MAX_LEVEL, Cell
from tests.support.nodes import TRAVELLER, UNSHARED, USER

NEAR_DEGREES = 0.0004  # so that a position which is rounded to three decimals still counts

_FINE = [Cell.at(TRAVELLER, level) for level in range(FINEST_LEVEL + 1, MAX_LEVEL + 1)]
_BELOW_BUCKETS = [Cell.at(TRAVELLER, level) for level in range(tree.LEAF_LEVEL + 1, MAX_LEVEL + 1)]
_POSITIONS = [
    *(b"%d,%d,%d" % cell for cell in _FINE),
    *(b"%d" % cell.key for cell in _FINE),
    *(entries.key_of(topic(cell)).encode() for cell in _BELOW_BUCKETS for topic in (tree.at, tree.under)),
    *(struct.pack("<d", degrees) for degrees in TRAVELLER),  # as in WKB
]


def leaks(traffic):
    return {(exchange.kind, leak) for exchange in traffic for leak in _leaks(exchange)}


def _leaks(exchange):
    asked = exchange.head + _readable(exchange.request[HEAD_BYTES:])
    answered = _readable(exchange.reply[HEAD_BYTES:] if exchange.status == 200 else exchange.reply)
    both = asked + answered
    numbers = map(float, re.findall(rb"(?<!\d)(?<!\d:)\d+\.\d+", both))  # but no time of day
    if any(abs(number - degrees) < NEAR_DEGREES for number in numbers for degrees in TRAVELLER):
        yield "position"
    if any(position in both for position in _POSITIONS):
        yield "position"
    if USER.encode() in both.lower():
        yield "user"
    # A user may search for that word.
    if UNSHARED.lower().encode() in (answered if exchange.kind == "search" else both).lower():
        yield "unshared"


def _readable(json):
    """With whatever it holds as base64, compressed or not."""
    packed = re.findall(rb'"((?:[A-Za-z0-9+/]{4}){3,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)"', json)
    return b" ".join([json, *(_readable(_inflated(base64.b64decode(each))) for each in packed)])


def _inflated(data):
    with suppress(zlib.error):
        return zlib.decompress(data)
    return data
