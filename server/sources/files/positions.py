"""Gives rows their locations in WGS 84. What a table leaves open about its coordinates is asked, not guessed."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import geopandas
import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from server.common.errors import Refusal
from server.geo.box import Box, Point
from server.geo.location import Location
from server.sources.files import axes, numbers
from server.sources.files.axes import AS_WRITTEN, SWAPPED, WESTWARD, Turn
from server.sources.files.columns import words_of
from server.sources.files.layout import Roles
from server.sources.files.numbers import Order, Pair
from server.sources.files.tables import Row, Table
from server.sources.files.witnesses import ROWS_HEARD, Witnesses, is_on_land
from server.sources.options import Options

WGS84 = pyproj.CRS("EPSG:4326")
MISSING = "without a position"
UNREADABLE = "whose coordinates cannot be read"
OUT_OF_RANGE = "whose position is not on Earth"
AT_ZERO = "at 0, 0, which stands for no position"
DECIMALS = 7  # a centimetre
FURTHEST_NORTHING = 40_000_000  # room for an easting with its zone in front, if the axes are swapped
AREA_OF_USE_MARGIN = (20, 5)  # countries stretch one UTM zone over several
_EPSG_IN_A_HEADER = re.compile(r"epsg\D?(\d{4,5})", re.IGNORECASE)

Located = tuple[Location, ...] | str  # or why not


class Locator:
    def __init__(
        self,
        table: Table,
        roles: Roles,
        sample: Sequence[Row],
        options: Options,
        witnesses_of: Callable[[Sequence[Row]], Witnesses],
    ) -> None:
        self._roles, self._is_from_cells = roles, "lat" in roles or "position" in roles
        self.notes: list[str] = []
        self._thousands = self._thousands_mark(sample)
        asked, self._turn = axes.asked_for(options.order)
        self._order = self._order_as_written(sample, asked)
        if asked == "lat,lon" and self._order == "lon,lat":  # a geometry that has the latitude first
            self._turn = SWAPPED.then(self._turn)
        eastings = " ".join([*self._texts(sample, "lon"), *self._texts(sample, "position")])
        self._o_is_west = bool(numbers.LETTER_O.search(eastings) and _letter("E").search(eastings))
        geometries = self._as_written(sample)
        present, points = _middles(geometries)
        self._crs = self._crs_of(table, options, geometries, points, sample)
        self.has_positions = len(points) > 0
        if not self.has_positions:
            return
        self._check_numbers(sample)
        heard = slice(None, None, len(points) // ROWS_HEARD + 1)
        witnesses = witnesses_of([sample[row] for row in present[heard]])
        if not asked and self._crs.is_geographic:
            self._turn = axes.in_headers(roles.get("lon", ""), roles.get("lat", ""), points)
            if numbers.LETTER_O.search(eastings) and not _letter("EW").search(eastings):
                self._o_is_west = self._is_o_west(points[heard], witnesses)
                self.notes.append(f"O is {'west' if self._o_is_west else 'east'}")
                points = _middles(self._as_written(sample))[1]
        points = self._turn.of(points)
        self.notes += ["longitudes negated"] * (self._turn.east < 0) + ["latitudes negated"] * (self._turn.north < 0)
        is_settled = bool(asked) or self._check_against(witnesses, points[heard], options)
        self._check_axes(points)
        is_x = self._crs.is_geographic and "x" in words_of(roles.get("lon", ""))
        if is_x and not (options.lon_column or is_settled):
            self._check_x_is_east(points)
        self.notes.append(f"CRS: {self._crs.name}")

    def locations(self, rows: Sequence[Row]) -> list[Located]:
        stated = self._geometries(rows)
        is_zero = (shapely.bounds(stated) == 0).all(axis=1)
        geometries = self._in_wgs84(stated)
        is_point = (shapely.get_type_id(geometries) == shapely.GeometryType.POINT).tolist()
        found: list[Located] = []
        bounds = shapely.bounds(geometries).round(DECIMALS).tolist()
        for number, (west, south, east, north) in enumerate(bounds):
            if is_zero[number]:
                found.append(AT_ZERO)
            elif is_point[number] and -180 <= west <= 180 and -90 <= south <= 90:
                found.append((Location(west, south),))
            elif math.isnan(west):
                found.append(UNREADABLE if self.written(rows[number]) else MISSING)
            elif is_point[number] or not (-360 <= west <= east <= 360 and -90 <= south <= north <= 90):
                found.append(OUT_OF_RANGE)
            else:
                found.append(Location.of(shapely.force_2d(geometries[number])) or MISSING)
        return found

    def written(self, row: Row) -> str:
        """Its position as the file has it."""
        return " ".join(row.cells.get(self._roles.get(role, ""), "") for role in ("lat", "lon", "position")).strip()

    def _geometries(self, rows: Sequence[Row]) -> NDArray[Any]:
        written = self._as_written(rows)
        return written if self._turn == AS_WRITTEN else np.asarray(shapely.transform(written, self._turn.of))

    def _as_written(self, rows: Sequence[Row]) -> NDArray[Any]:
        if "position" in self._roles:
            return _array(list(map(self._geometry_in, self._cells(rows, self._roles["position"], ""))))
        if "lat" not in self._roles:
            return _array([row.geometry for row in rows])
        x, y = (self._numbers(rows, self._roles[axis]) for axis in ("lon", "lat"))
        return np.where(np.isnan(x + y), np.array(None), shapely.points(x, y))

    def _numbers(self, rows: Sequence[Row], column: str) -> NDArray[np.float64]:
        return np.array([numbers.number_in(text, self._thousands) for text in self._cells(rows, column, "nan")], float)

    def _cells(self, rows: Sequence[Row], column: str, if_empty: str) -> list[str]:
        texts = [row.cells.get(column, if_empty) for row in rows]
        return [numbers.LETTER_O.sub("W", text) for text in texts] if self._o_is_west else texts

    def _placed(self, points: NDArray[Any]) -> list[Point]:
        placed = self._in_wgs84(np.asarray(shapely.points(points)))
        return list(map(Point, shapely.get_x(placed).tolist(), shapely.get_y(placed).tolist()))

    def _geometry_in(self, text: str) -> shapely.Geometry | None:
        if pair := numbers.pair_in(text):
            return shapely.Point(pair[1::-1] if (pair.order or self._order) == "lat,lon" else pair[:2])
        return numbers.geometry_in(text)

    def _in_wgs84(self, geometries: NDArray[Any]) -> NDArray[Any]:
        if self._crs.equals(WGS84, ignore_axis_order=True):
            return geometries
        try:
            return np.asarray(geopandas.GeoSeries(geometries, crs=self._crs).to_crs(WGS84))
        except pyproj.exceptions.ProjError as error:
            raise Refusal(f'Its CRS, "{self._crs.name}", cannot be placed on Earth. Give one with --crs.') from error

    def _crs_of(
        self, table: Table, options: Options, geometries: NDArray[Any], points: NDArray[Any], sample: Sequence[Row]
    ) -> pyproj.CRS:
        headers = " ".join(self._roles.get(role, "") for role in ("lon", "position"))
        codes = [*_EPSG_IN_A_HEADER.findall(headers), *(str(code) for code in shapely.get_srid(geometries) if code > 0)]
        is_own = table.has_geometry and not self._is_from_cells
        stated = options.crs or (table.crs if is_own or not table.has_geometry else None) or next(iter(codes), None)
        try:
            crs = pyproj.CRS.from_user_input(stated) if stated else WGS84
        except pyproj.exceptions.CRSError as error:
            raise Refusal(f'"{str(stated)[:60]}" is not a known CRS. --crs takes a code, as in EPSG:25832.') from error
        if not len(points):
            return crs
        example = f"{points[0, 0]:.10g}, {points[0, 1]:.10g}"
        if crs.is_geographic and not axes.most(np.abs(points).max(axis=1) <= 360):
            self._check_decimal_marks(sample, points)
            says = f"are not the degrees of {crs.name}" if stated else "are not degrees, and it does not state its CRS"
            raise Refusal(
                f"Its coordinates, such as {example}, {says}. Give the CRS with --crs, as in --crs EPSG:25832."
            )
        if not stated and is_own and table.must_state_crs:
            raise Refusal(f"It does not state its CRS. Give it with --crs: EPSG:4326 if {example} are WGS 84 degrees.")
        if options.crs and crs.is_projected and np.abs(points).max() <= 180:
            raise Refusal(
                f'Its coordinates, such as {example}, are degrees, which {crs.name} is not in. Give --crs "".'
            )
        return crs

    def _check_decimal_marks(self, sample: Sequence[Row], points: NDArray[Any]) -> None:
        """A spreadsheet set to another language takes the decimal point for one between thousands."""
        column = self._roles.get("lat", "")
        is_of_degrees = any(word.startswith(("lat", "breit", "breed", "wgs")) for word in words_of(column))
        if (is_of_degrees and self._thousands) or (column and axes.most(np.abs(points[:, 1]) > FURTHEST_NORTHING)):
            raise Refusal(
                f'In "{column}", {self._texts(sample, "lat")[0]} seems to be degrees that have lost their decimal mark,'
                " as happens in a spreadsheet. Load the original file, or import its coordinates as text and save it"
                " again. If they are metres, give --crs."
            )

    def _is_o_west(self, points: NDArray[Any], witnesses: Witnesses) -> bool:
        readings = {turn: self._placed(turn.of(points)) for turn in (AS_WRITTEN, WESTWARD)}
        on_land = [turn for turn, placed in readings.items() if axes.most(list(map(is_on_land, placed)))]
        chosen = witnesses.choice(readings) or (on_land[0] if len(on_land) == 1 else None)
        if chosen is None:
            raise Refusal(
                'The "O" of its longitudes may be west, as in Spanish and French, or east, as in German and Dutch.'
                " Give --order lat,-lon for west or --order lat,lon for east."
            )
        return chosen == WESTWARD

    def _check_against(self, witnesses: Witnesses, points: NDArray[Any], options: Options) -> bool:
        """Returns whether the rows' own addresses bear out their positions."""
        turns = axes.TURNS if self._crs.is_geographic else (AS_WRITTEN, SWAPPED)
        readings = {turn: self._placed(turn.of(points)) for turn in turns}
        chosen = witnesses.choice(readings, favoured=AS_WRITTEN)
        objection = witnesses.objection(readings[AS_WRITTEN])
        otherwise = f"If they are right as they are, give {axes.as_option(self._order, self._turn)}."
        if chosen and chosen != AS_WRITTEN:
            how = "the other way round" if chosen == SWAPPED else "with another sign"
            raise Refusal(
                f"Its coordinates agree with its addresses only {how}{objection and f': {objection}'}."
                f" If so, give {self._remedy(chosen)}. {otherwise}"
            )
        if objection and options.crs and self._crs.is_projected:
            raise Refusal(f"In {self._crs.name}, {objection}. Give the right CRS with --crs. {otherwise}")
        if objection:
            self.notes.append(f"check the positions, as {objection}")
        return chosen is not None

    def _remedy(self, turn: Turn) -> str:
        whole = self._turn.then(turn)
        if "lat" not in self._roles or not whole.swaps:
            return axes.as_option(self._order, whole)
        swap = f'--lat-column "{self._roles["lon"]}" --lon-column "{self._roles["lat"]}"'
        return swap if whole == SWAPPED else f"{swap} {axes.as_option(self._order, whole._replace(swaps=False))}"

    def _check_axes(self, points: NDArray[Any]) -> None:
        """Several national grids call the northing X."""
        area = self._crs.area_of_use
        usable = (
            Box(*area.bounds).grown(*AREA_OF_USE_MARGIN) if area and self._crs.is_projected else Box(-180, -90, 180, 90)
        )

        def fits(candidates: NDArray[Any]) -> bool:
            placed = shapely.get_coordinates(self._in_wgs84(shapely.points(axes.some_of(candidates))))
            return axes.most([usable.contains(point) for point in placed.tolist()])

        if fits(points):
            return
        if fits(points[:, ::-1]):
            remedy = self._remedy(SWAPPED) if "lat" in self._roles or not self._turn.swaps else "--order lon,lat"
            raise Refusal(f"Its coordinates fit {self._crs.name} only the other way round. If so, give {remedy}.")
        raise Refusal(f"Its coordinates lie far outside the area of {self._crs.name}. Give the right CRS with --crs.")

    def _check_x_is_east(self, points: NDArray[Any]) -> None:
        if axes.order_that_fits([Pair(*point) for point in points.tolist()]) == "lat,lon":
            x, y = self._roles["lon"], self._roles["lat"]
            raise Refusal(
                f'"{x}" is usually the longitude, but the positions are near towns only if it is the latitude.'
                f' Give --lat-column "{x}" --lon-column "{y}", or the other way round.'
            )

    def _texts(self, sample: Sequence[Row], axis: str) -> list[str]:
        return [text for row in sample if (text := row.cells.get(self._roles.get(axis, "")))]

    def _thousands_mark(self, sample: Sequence[Row]) -> str:
        marks = [numbers.thousands_mark(text) for axis in ("lon", "lat") for text in self._texts(sample, axis)]
        return next((mark for mark in ".," if marks and marks.count(mark) >= len(marks) / 3), "")

    def _check_numbers(self, sample: Sequence[Row]) -> None:
        for axis in ("lon", "lat") if self._crs.is_projected and not self._thousands else ():
            if (texts := self._texts(sample, axis)) and all(map(numbers.is_ambiguous, texts)):
                raise Refusal(
                    f'In "{self._roles[axis]}", {texts[0]} may have decimals or thousands. Save it without grouping.'
                )

    def _order_as_written(self, sample: Sequence[Row], asked: Order | None) -> Order:
        """Two columns, or a cell that names its hemispheres, are right in any order."""
        column = self._roles.get("position", "")
        every = list(filter(None, map(numbers.pair_in, self._texts(sample, "position"))))
        if not (pairs := [pair for pair in every if not pair.order]):
            return "lat,lon" if every or (not column and "lat" in self._roles) else "lon,lat"
        order = asked or axes.order_in_a_header(column) or axes.order_that_fits(pairs)
        if order is None:
            raise Refusal(
                f'In "{column}", either of {pairs[0].first:.10g} and {pairs[0].second:.10g} may be the latitude.'
                " Give --order lat,lon or --order lon,lat."
            )
        self.notes.append(f"order: {order}")
        return order


def _letter(among: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])[{among}](?![a-z])", re.IGNORECASE)


def _middles(geometries: NDArray[Any]) -> tuple[list[int], NDArray[Any]]:
    """Which of them are somewhere, and where."""
    bounds = shapely.bounds(geometries)
    points = (bounds[:, :2] + bounds[:, 2:]) / 2
    present = np.flatnonzero(np.isfinite(points).all(axis=1) & points.any(axis=1))
    return present.tolist(), points[present]


def _array(geometries: list[shapely.Geometry | None]) -> NDArray[Any]:
    array = np.empty(len(geometries), object)
    array[:] = geometries
    return array
