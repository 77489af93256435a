/** Positions are [lon, lat], on a sphere. */

const EARTH_METRES = 6_371_000;
const RADIANS = Math.PI / 180;
const { sin, cos, asin, atan2, sqrt } = Math;

export function distanceBetween([lon1, lat1], [lon2, lat2]) {
  const [dLat, dLon] = [(lat2 - lat1) * RADIANS, (lon2 - lon1) * RADIANS];
  const chord = sin(dLat / 2) ** 2 + cos(lat1 * RADIANS) * cos(lat2 * RADIANS) * sin(dLon / 2) ** 2;
  return 2 * EARTH_METRES * asin(sqrt(Math.min(chord, 1)));
}

/** In degrees from north. */
export function bearingBetween([lon1, lat1], [lon2, lat2]) {
  const [from, to, dLon] = [lat1 * RADIANS, lat2 * RADIANS, (lon2 - lon1) * RADIANS];
  return (atan2(sin(dLon) * cos(to), cos(from) * sin(to) - sin(from) * cos(to) * cos(dLon)) / RADIANS + 360) % 360;
}

/** A longitude within ±180. */
export const wrapped = (lon) => ((((lon + 180) % 360) + 360) % 360) - 180;

export const pointAt = (coordinates) => ({ type: "Point", coordinates });

export const polygonOf = (corners) => ({ type: "Polygon", coordinates: [[...corners, corners[0]]] });

export function circleAround([lon, lat], metres, corners = 96) {
  const [from, arc] = [lat * RADIANS, metres / EARTH_METRES];
  const corner = (_, index) => {
    const bearing = (2 * Math.PI * index) / corners;
    const to = asin(sin(from) * cos(arc) + cos(from) * sin(arc) * cos(bearing));
    const east = atan2(sin(bearing) * sin(arc) * cos(from), cos(arc) - sin(from) * sin(to));
    return [lon + east / RADIANS, to / RADIANS];
  };
  return polygonOf(Array.from({ length: corners }, corner));
}

/** West above east crosses the antimeridian. */
export const boxPolygon = ([west, south, east, north]) =>
  polygonOf(
    [0, 1, 1, 0].map((side, index) => [side ? east + (west > east ? 360 : 0) : west, index & 2 ? north : south]),
  );

export function isInBox([lon, lat], [west, south, east, north], margin = 0) {
  const width = east - west + (west > east ? 360 : 0);
  return lat >= south - margin && lat <= north + margin && (lon - west + margin + 360) % 360 <= width + 2 * margin;
}

export function positionsIn({ geometries, coordinates }) {
  const flatten = (list) => (typeof list[0] === "number" ? [list] : list.flatMap(flatten));
  return geometries ? geometries.flatMap(positionsIn) : flatten(coordinates);
}

/** The box widened to a coarse grid. A map is often centred on its user, and a link must not tell where that is. */
export function coarsened([west, south, east, north]) {
  const step = 2 ** Math.max(Math.ceil(Math.log2((north - south) / 2)), -7);
  const [down, up] = [Math.floor, Math.ceil].map((round) => (degrees) => round(degrees / step) * step);
  return [Math.max(down(west), -180), Math.max(down(south), -90), Math.min(up(east), 180), Math.min(up(north), 90)];
}
