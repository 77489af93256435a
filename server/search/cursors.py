"""Where the next page starts."""

import base64
import math
from datetime import datetime
from typing import Annotated, Literal

import msgspec

from server.common.errors import Refusal

_LARGEST_ID = 2**47
_SMALLEST_ID = -(2**62)
_YEARS = range(1900, 9001)  # that a search can be made in

Mode = Literal["kind", "plain", "forgiving", "loose", "spot"]
Stage = Literal["score", "distance", "age"]


class Cursor(msgspec.Struct, frozen=True, array_like=True):
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    interpretation: Annotated[int, msgspec.Meta(ge=0)]
    mode: Mode
    # The last result's sort key, which is a score, a distance or an age.
    stage: Stage
    value: float
    id: Annotated[int, msgspec.Meta(ge=_SMALLEST_ID, le=_LARGEST_ID)]
    shown_early: tuple[int, ...] = ()  # later results that the first page had, so that no node could fill it

    def encode(self) -> str:
        fields = msgspec.structs.astuple(self)[: None if self.shown_early else -1]
        return base64.urlsafe_b64encode(msgspec.msgpack.encode(fields)).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> "Cursor":
        try:
            cursor = msgspec.msgpack.decode(base64.urlsafe_b64decode(text + "=="), type=cls)
        except (ValueError, msgspec.DecodeError):
            raise BadCursor from None
        if math.isnan(cursor.value) or cursor.at.year not in _YEARS:
            raise BadCursor
        return cursor


class BadCursor(Refusal):
    def __init__(self) -> None:
        super().__init__("The cursor is not from this search. Follow `next` as it was given.")
