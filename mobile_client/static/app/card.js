import { byId, element, link } from "./dom.js";
import { dotted, formatDistance, openBadge, titleOf } from "./format.js";

export function showCard(place, onBack) {
  const { tags } = place;
  const phone = (tags.phone ?? tags["contact:phone"])?.split(";")[0];
  const details = [
    ["Address", place.address],
    ["Hours", tags.opening_hours?.split(/;\s*/).join("\n")],
    ["Cuisine", tags.cuisine?.replaceAll("_", " ").replaceAll(";", ", ")],
    ["Phone", phone && link(`tel:${phone.replace(/[^\d+]/g, "")}`, phone)],
    ["Website", place.url && link(place.url, place.url.replace(/^https?:\/\/|\/$/g, ""))],
    ["Wheelchair", tags.wheelchair],
    ["Population", Number(tags.population) > 0 && Number(tags.population).toLocaleString("en")],
  ].filter(([, value]) => value);

  const facts = dotted(openBadge(place), place.name && place.label, formatDistance(place.distance));
  byId("card").replaceChildren(
    element("button", { type: "button", className: "back", onclick: onBack }, "‹ Results"),
    element("h1", { dir: "auto" }, titleOf(place)),
    element("p", { className: "facts" }, ...facts),
    element("dl", {}, ...details.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)])),
    element("p", { className: "credit" }, place.credit && link(place.credit.url, place.credit.text)),
  );
}
