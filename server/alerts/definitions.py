"""What a subscription asks for. `Definition` is also the stored format: give every new field a default."""

import json
from datetime import datetime, time, timedelta
from typing import Any, Literal, get_args
from zoneinfo import ZoneInfo

import msgspec
import shapely

from server.catalog.records import Kind
from server.common.errors import Refusal
from server.common.times import moment
from server.geo.areas import Area, Circle, Region, area_of
from server.geo.box import Point

On = Literal["match", "enter", "leave", "dwell", "silent"]
ONS: tuple[On, ...] = get_args(On)
FENCES = frozenset({"enter", "leave", "dwell"})
LEAST_RADIUS = 0.01  # by much less, a shape cannot be widened


class NamedArea(msgspec.Struct, frozen=True, omit_defaults=True):
    area: dict[str, Any]  # GeoJSON
    radius: float = 0.0
    name: str = ""

    def build(self) -> Area:
        if self.area["type"] == "Point":  # by far the commonest, and in no need of shapely
            return Circle(Point(*self.area["coordinates"][:2]), self.radius)
        area = area_of(shapely.from_geojson(json.dumps(self.area)), self.radius and max(self.radius, LEAST_RADIUS))
        if isinstance(area, Region) and area.shape.is_empty:
            raise Refusal("This area encloses nothing. Check its corners, or widen it with a radius.")
        return area


class QuietHours(msgspec.Struct, frozen=True):
    start: time
    end: time
    time_zone: str

    def end_after(self, now: float) -> float | None:
        """When these hours end, if it is now within them."""
        local = moment(now).astimezone(ZoneInfo(self.time_zone))
        after_start, before_end = local.time() >= self.start, local.time() < self.end
        if not ((after_start and before_end) if self.start < self.end else (after_start or before_end)):
            return None
        day = local.date() + timedelta(days=0 if before_end else 1)
        return datetime.combine(day, self.end, local.tzinfo).timestamp()


class Target(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is watched. Changing any of this starts the subscription afresh."""

    on: On
    q: str = ""
    kinds: tuple[Kind, ...] = ()
    source: str = ""
    areas: tuple[NamedArea, ...] = ()
    radius: float = 0.0  # of the circle that follows a device
    devices: tuple[int, ...] = ()
    group: str = ""  # every device of the owner's that is in it
    seconds: float = 0.0

    @property
    def follows(self) -> bool:
        return self.on == "match" and not self.areas

    def build_areas(self) -> tuple[Area, ...]:
        """Widening a large shape takes seconds, so do this before taking the write lock."""
        return tuple(named.build() for named in self.areas)


class Definition(msgspec.Struct, frozen=True, omit_defaults=True):
    target: Target
    name: str = ""
    paused: bool = False
    expires: float | None = None
    quiet: QuietHours | None = None

    def is_active(self, now: float) -> bool:
        return not self.paused and (self.expires is None or now < self.expires)

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


decode = msgspec.json.Decoder(Definition).decode
