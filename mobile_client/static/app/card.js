import { byId, element, link } from "./dom.js";
import { dotted, formatDistance, formatTime, openBadge, titleOf } from "./format.js";

export function showCard(place, onBack) {
  const { tags } = place;
  const phone = (tags.phone ?? tags["contact:phone"])?.split(";")[0];
  const details = [
    ["Details", place.text],
    ["When", place.starts && `${formatTime(place.starts)} to ${formatTime(place.ends)}`],
    ["From", place.author && `${place.author} (${place.official ? "official" : "unofficial"})`],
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
    element("button", { type: "button", className: "back", onclick: onBack }, "‹ Back"),
    element("h1", { dir: "auto" }, titleOf(place)),
    element("p", { className: "facts" }, ...facts),
    element("dl", {}, ...details.flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)])),
    element("p", { className: "credit" }, place.credit?.text && link(place.credit.url, place.credit.text)),
  );
}
