import { element } from "./dom.js";

export function formatDistance(metres) {
  if (metres === null) return "";
  if (metres < 1) return "here";
  if (metres < 995) return `${metres < 100 ? Math.round(metres) : Math.round(metres / 10) * 10} m`;
  return `${(metres / 1000).toLocaleString("en", { maximumFractionDigits: metres < 10_000 ? 1 : 0 })} km`;
}

export const formatTime = (text) => new Date(text).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export const titleOf = (place) => place.name || place.label;

export function openBadge(place) {
  if (place.author) return element("span", {}, place.official ? "Official" : "Unofficial");
  if (place.open === null) return null;
  return element("span", { className: place.open ? "open" : "closed" }, place.open ? "Open" : "Closed");
}

/** Nodes with a dot between each two. */
export const dotted = (...parts) => parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));
