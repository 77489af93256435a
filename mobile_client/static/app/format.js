import { element } from "./dom.js";

const DAY_MS = 86_400_000;
const METRES_A_MILE = 1609.344;

/** Follows the user's profile. */
export const display = { units: "metric" };

export function formatDistance(metres) {
  if (metres === null) return "";
  if (metres < 1) return "here";
  if (display.units === "imperial") {
    const miles = metres / METRES_A_MILE;
    if (miles < 0.1) return `${Math.round((miles * 5280) / 10) * 10} ft`;
    return `${miles.toLocaleString("en", { maximumFractionDigits: miles < 10 ? 1 : 0 })} mi`;
  }
  if (metres < 995) return `${metres < 100 ? Math.round(metres) : Math.round(metres / 10) * 10} m`;
  return `${(metres / 1000).toLocaleString("en", { maximumFractionDigits: metres < 10_000 ? 1 : 0 })} km`;
}

export const formatTime = (text) => new Date(text).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const titleOf = (place) => place.name || place.label;

export function openBadge(place) {
  if (place.author) return element("span", {}, place.official ? "Official" : "Unofficial");
  if (place.open === null) return place.askedWhen && element("span", {}, "Hours unknown");
  // The time is the place's own, as the server wrote it.
  const closesSoon = place.closes_at && new Date(place.closes_at) - Date.now() < DAY_MS;
  const open = closesSoon ? `Open until ${place.closes_at.slice(11, 16)}` : "Open";
  return element("span", { className: place.open ? "open" : "closed" }, place.open ? open : "Closed");
}

/** Nodes with a dot between each two. */
export const dotted = (...parts) => parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));
