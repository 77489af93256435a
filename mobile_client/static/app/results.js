import { byId, element, link } from "./dom.js";
import { dotted, formatDistance, openBadge, titleOf } from "./format.js";

export function showResults({ q, features, credits, hasMore, status }, onOpen) {
  byId("status").textContent = status;
  byId("alert-me").hidden = !q;
  byId("shortcuts").hidden = Boolean(q) && features.length > 0;
  byId("results").replaceChildren(...features.map((feature, index) => row(feature, index + 1, onOpen)));
  byId("more").hidden = !hasMore;
  byId("credits").replaceChildren(...dotted(...credits.map(({ text, url }) => link(url, text))));
}

function row(feature, number, onOpen) {
  const place = feature.properties;
  const facts = dotted(openBadge(place), place.name && place.label, place.address);
  const button = element(
    "button",
    { type: "button", onclick: () => onOpen(feature) },
    element("span", { className: "number", ariaHidden: "true" }, String(number)),
    element("span", { className: "name", dir: "auto" }, titleOf(place)),
    element("span", { className: "distance" }, formatDistance(place.distance)),
    element("span", { className: "facts" }, ...facts),
  );
  return element("li", {}, button);
}
