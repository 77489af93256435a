/** An area is `{ area, radius, name }`: a geometry, widened by some metres. */
import { get } from "../core/api.js";
import { buttons, element, fill, hint } from "../core/dom.js";
import { titleOf } from "../core/format.js";
import { circleAround, pointAt, polygonOf, positionsIn } from "../core/geometry.js";
import { button } from "../core/messages.js";
import { origin } from "../core/position.js";
import { linkTo } from "../core/router.js";
import { restAt } from "../core/sheet.js";
import { stage } from "../core/stage.js";
import { t } from "../core/text.js";

const AROUND_A_PLACE_METRES = 500;
const AROUND_A_TOWN_METRES = 5000;
const MOST_VERTICES = 5000;
const MOST_CORNERS_IN_A_LINK = 40;

export const shapeOf = ({ area, radius }) =>
  area.type === "Point" && radius ? circleAround(area.coordinates, radius) : area;

export const middleOfMap = () => stage.viewport.value?.centre ?? origin();

/** Fewer vertices, evenly, for a boundary that has more than the server takes. */
function thinned(geometry) {
  const step = Math.ceil(positionsIn(geometry).length / MOST_VERTICES);
  const thin = (list) => {
    if (typeof list[0][0] !== "number") return list.map(thin);
    return list.filter((_, index) => index % step === 0 || index === list.length - 1 || list.length < 4 * step);
  };
  if (step === 1) return geometry;
  if (geometry.geometries) return { ...geometry, geometries: geometry.geometries.map(thinned) };
  return { ...geometry, coordinates: thin(geometry.coordinates) };
}

/** A town or a district as it is bounded, and anything else with its surroundings. */
export async function areaOfPlace(id, signal) {
  const { geometry, properties } = await get(`resources/${id}`, {}, signal);
  if (!geometry) throw new Error(t("This has no position, so there is no area to watch."));
  const isTown = properties.kind === "locality";
  const radius = isTown ? (geometry.type.includes("Point") ? AROUND_A_TOWN_METRES : 0) : AROUND_A_PLACE_METRES;
  return { name: titleOf(properties).slice(0, 100), area: thinned(geometry), radius, isTown };
}

/** Only a drawn shape goes into a link. A circle's middle is often where its maker stood. */
export function linkToFollow({ area, name }) {
  const corners = area?.type === "Polygon" && area.coordinates.length === 1 ? area.coordinates[0].slice(1) : [];
  if (!corners.length || corners.length > MOST_CORNERS_IN_A_LINK) return null;
  return linkTo("follow/share", {
    name,
    area: corners
      .flat()
      .map((degrees) => degrees.toFixed(4))
      .join("_"),
  });
}

export function areaInLink({ area = "", name }) {
  const numbers = area.split("_").map(Number);
  const corners = numbers.flatMap((lon, index) => (index % 2 ? [] : [[lon, numbers[index + 1]]]));
  if (corners.length < 3 || !corners.every(([lon, lat]) => Math.abs(lon) <= 360 && Math.abs(lat) <= 90)) {
    throw new Error(t("This link is incomplete. Ask for it again."));
  }
  return { name: (name || t("this area")).slice(0, 100), area: polygonOf(corners), radius: 0 };
}

/** Lets the user tap corners on the map. `onChange` is given the polygon, or null while it has too few. */
export function drawing(onChange, corners = []) {
  const controls = element("div.drawing");
  const update = () => {
    const polygon = corners.length > 2 ? polygonOf(corners) : null;
    const line = corners.length > 1 && { type: "LineString", coordinates: [...corners] };
    stage.shapes.set([polygon ?? line, ...corners.map(pointAt)].filter(Boolean));
    fill(
      count,
      stage.drawn.value === false
        ? t("Drawing needs the map. Make an alert from a search or a place instead.")
        : t("Tap the map at each corner. Corners so far: {count}.", { count: corners.length }),
    );
    onChange(polygon);
  };
  const add = (point) => {
    if (point) corners.push(point);
    update();
  };
  const undo = () => {
    corners.pop();
    update();
  };
  const count = Object.assign(hint(), { role: "status" });
  stage.onTap.set(add);
  restAt("half");
  update();
  return fill(
    controls,
    count,
    buttons(
      button(t("Undo"), undo, { symbol: "undo-2" }),
      button(t("Add the map's middle"), () => add(stage.viewport.value?.centre)),
    ),
  );
}
