/** Results as a list whose numbers are those of the map's markers. */
import { element, icon, outsideLink } from "../core/dom.js";
import {
  dotted,
  formatDistance,
  formatTime,
  formatValue,
  liveValues,
  openBadge,
  readable,
  titleOf,
} from "../core/format.js";
import { notice } from "../core/messages.js";
import { atlas, isOutsideRegions, lookingAt, mainRegion, regions } from "../core/position.js";
import { linkTo } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { frame, stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { symbolOf } from "./kinds.js";

const VALUES_SHOWN = 2;
const NEAR_METRES = 5000;
const ZOOM_OF = { Country: 4, Region: 6, City: 10 };
const TOWN_ZOOM = 11.5;

export const zoomFor = ({ kind, label }) => (kind === "locality" ? (ZOOM_OF[label] ?? TOWN_ZOOM) : undefined);

function resultRow({ id, properties: place }, index, hoursMatter) {
  const hours = openBadge(place) ?? (hoursMatter && place.kind === "place" && t("Hours unknown"));
  const live = liveValues(place).slice(0, VALUES_SHOWN);
  const highlight = (which) => () => stage.highlighted.set(which);
  const item = row({
    symbol: [icon(symbolOf(place)), element("span.rank", { "aria-hidden": true }, String(index + 1))],
    title: titleOf(place),
    details: [
      dotted(place.name && t(place.label), hours, place.starts && formatTime(place.starts)),
      dotted(...live.map(([key, value]) => element("span.live", {}, `${readable(key)}: ${formatValue(value)}`))),
      element("span.one-line", {}, place.address),
    ],
    aside: element("span.distance", {}, formatDistance(place.distance)),
    open: linkTo(`place/${id}`),
    onpointerenter: ({ pointerType }) => pointerType === "mouse" && stage.highlighted.set(id),
    onpointerleave: highlight(null),
  });
  item.addEventListener("focusin", highlight(id));
  return item;
}

export function resultList({ features, credits, understood }) {
  const rows = features.map((feature, index) => resultRow(feature, index, understood?.when));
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
  frame([...near.map(({ geometry }) => geometry.coordinates), ...(from && best.distance < NEAR_METRES ? [from] : [])]);
}

export function coverageNotice() {
  if (!atlas.value || (regions().length && (lookingAt.value || !isOutsideRegions()))) return null;
  const text = regions().length
    ? t("Nothing is loaded around you yet, so this is {region}.", { region: mainRegion().title })
    : t("No region is loaded, so only towns and countries can be found.");
  const command = element("code", {}, `${atlas.value.command} load geofabrik:REGION`);
  return notice("map", `${text} ${t("Whoever runs this server can add yours:")}`, command);
}
