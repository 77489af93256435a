/** Results as a list whose numbers are those of the map's markers. */
import { element, icon, outsideLink } from "../core/dom.js";
import {
  dotted,
  formatAge,
  formatDistance,
  formatTime,
  formatValue,
  liveValues,
  openBadge,
  readable,
  titleOf,
} from "../core/format.js";
import { positionsIn } from "../core/geometry.js";
import { button, notice } from "../core/messages.js";
import { atlas, isOutsideRegions, lookingAt, mainRegion, regions } from "../core/position.js";
import { linkTo } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { frame, stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { symbolOf } from "./kinds.js";

const VALUES_SHOWN = 2;
const NEAR_METRES = 5000;
const ZOOM_OF = { Country: 4, Region: 6, City: 10 };
const WIDESPREAD_METRES = 50_000;
const TOWN_METRES = 1000;
const TOWN_ZOOM = 11.5;

/** A text that is placed only at its town is shown with the town. */
export const zoomFor = ({ kind, label, precision }) =>
  kind === "locality" || precision > TOWN_METRES ? (ZOOM_OF[label] ?? TOWN_ZOOM) : undefined;

/** No sharper than the position is. A country-wide item is neither here nor at any distance. */
export function distanceOf({ precision, distance }) {
  if (precision > WIDESPREAD_METRES && !distance) return "";
  return formatDistance(precision > TOWN_METRES && distance && distance < precision ? 0 : distance);
}

function marked({ text, marks }) {
  const letters = [...text]; // the offsets count code points
  const edges = [0, ...marks.flat(), letters.length];
  const piece = (end, index) => letters.slice(edges[index], end).join("");
  return edges.slice(1).map((end, index) => (index % 2 ? element("mark", {}, piece(end, index)) : piece(end, index)));
}

function factsOf(place, hoursMatter) {
  const { kind, name, label, starts, published, site, node } = place;
  const hours = openBadge(place) ?? (hoursMatter && kind === "place" && t("Hours unknown"));
  const time = starts ? formatTime(starts) : published && formatAge(published);
  return dotted(name && t(label), hours, time, site, node && t("from {node}", { node: node.name }));
}

function resultRow({ id, properties: place }, index, hoursMatter, showSite) {
  const live = liveValues(place).slice(0, VALUES_SHOWN);
  const { snippet, site, more_from_site: more } = place;
  const highlight = (which) => () => stage.highlighted.set(which);
  const item = row({
    symbol: [icon(symbolOf(place)), element("span.rank", { "aria-hidden": true }, String(index + 1))],
    title: titleOf(place),
    details: [
      factsOf(place, hoursMatter),
      dotted(...live.map(([key, value]) => element("bdi.live", {}, `${readable(key)}: ${formatValue(value)}`))),
      snippet?.text && marked(snippet),
      place.address && element("span.one-line", {}, place.address),
    ],
    aside: element("span.distance", {}, distanceOf(place)),
    open: linkTo(`place/${id}`),
    controls:
      more > 0 &&
      button(`+${more}`, () => showSite(site), { "aria-label": t("+{count} from {site}", { count: more, site }) }),
    onpointerenter: ({ pointerType }) => pointerType === "mouse" && stage.highlighted.set(id),
    onpointerleave: highlight(null),
  });
  item.addEventListener("focusin", highlight(id));
  return item;
}

export function resultList({ features, credits, understood }, showSite = () => {}) {
  const rows = features.map((feature, index) => resultRow(feature, index, understood?.when, showSite));
  const credited = dotted(...credits.map(({ text, url }) => outsideLink(url, text)));
  return [list(t("Results"), rows), credits.length > 0 && element("p.credit", {}, credited)];
}

/** Frames the best result with those about as near, so that a namesake abroad does not zoom out to the world. */
export function frameResults(features, from) {
  const located = features.filter((feature) => feature.geometry);
  if (!located.length) return;
  const best = located[0].properties;
  if (best.kind === "locality") return frame([located[0].geometry.coordinates], zoomFor(best));
  const near = located.slice(0, 8).filter(({ properties }) => properties.distance <= Math.max(3 * best.distance, 600));
  const area = best.outline ? positionsIn(best.outline) : [];
  const points = [...near.map(({ geometry }) => geometry.coordinates), ...area];
  frame(from && best.distance < NEAR_METRES ? [...points, from] : points, zoomFor(best));
}

export function coverageNotice() {
  if (!atlas.value || atlas.value.community || (regions().length && (lookingAt.value || !isOutsideRegions())))
    return null;
  const text = regions().length
    ? t("Nothing is loaded around you yet, so this is {region}.", { region: mainRegion().title })
    : t("No region is loaded, so the map has no streets.");
  const command = element("code", {}, `${atlas.value.command} load geofabrik:REGION`);
  return notice("map", `${text} ${t("Whoever runs this server can add yours:")}`, command);
}
