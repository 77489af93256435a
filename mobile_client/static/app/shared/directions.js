/** How to get to a position. */
import { element, icon } from "../core/dom.js";
import { formatDistance } from "../core/format.js";
import { bearingBetween, distanceBetween } from "../core/geometry.js";
import { tile } from "../core/messages.js";
import { me } from "../core/position.js";
import { t } from "../core/text.js";

const COMPASS = [
  t("north"),
  t("north-east"),
  t("east"),
  t("south-east"),
  t("south"),
  t("south-west"),
  t("west"),
  t("north-west"),
];

/** From the user, as long as the signal lasts. */
export function distanceAndDirection(point, signal) {
  const [node, arrow] = [element("span.direction"), icon("navigation-2")];
  me.watch((fix) => {
    if (!fix) return node.replaceChildren();
    const [metres, bearing] = [distanceBetween(fix.point, point), bearingBetween(fix.point, point)];
    arrow.style.rotate = `${bearing}deg`;
    if (metres < 1) node.replaceChildren(formatDistance(metres));
    else node.replaceChildren(arrow, `${formatDistance(metres)} ${COMPASS[Math.round(bearing / 45) % 8]}`);
  }, signal);
  return node;
}

function inOwnMapApp([lon, lat], name) {
  const label = encodeURIComponent(name.replace(/[()]/g, " "));
  if (/Android/.test(navigator.userAgent)) return `geo:${lat},${lon}?q=${lat},${lon}(${label})`;
  if (/iPhone|iPad|Macintosh/.test(navigator.userAgent)) return `https://maps.apple.com/?daddr=${lat},${lon}`;
  return `https://www.openstreetmap.org/directions?to=${lat},${lon}`;
}

export const directionsButton = (point, name) =>
  tile(t("Directions"), "route", inOwnMapApp(point, name), {
    target: "_blank",
    rel: "noreferrer",
  });
