/** Puts the places that a pasted text names on the map. */
import { send } from "../core/api.js";
import { element, fill, hint } from "../core/dom.js";
import { pointAt, positionsIn } from "../core/geometry.js";
import { list, row } from "../core/rows.js";
import { frame, stage } from "../core/stage.js";
import { locale, t } from "../core/text.js";
import { field, form } from "../shared/forms.js";

const TOWN_ZOOM = 10;

export default function geoparse(view) {
  const found = element("div");
  const find = async ({ text }) => {
    const { features } = await send("POST", "geoparse", { text });
    const named = ({ geometry, properties: { name, start, end, confidence } }) =>
      row({
        symbol: "map-pin",
        title: name,
        details: [`“${[...text].slice(start, end).join("")}”`],
        aside: element("span.distance", {}, confidence.toLocaleString(locale, { style: "percent" })),
        open: () => frame(positionsIn(geometry), TOWN_ZOOM),
      });
    const distinct = [...new Map(features.map((each) => [each.properties.name, each])).values()];
    const points = distinct.flatMap(({ geometry }) => positionsIn(geometry));
    if (view.signal.aborted) return;
    fill(found, list(t("Places"), distinct.map(named)) || hint(t("It names no known place. Try a longer text.")));
    stage.shapes.set(points.map(pointAt));
    frame(points, TOWN_ZOOM);
  };
  const text = field(t("Text"), "text", { tag: "textarea", required: true, maxLength: 50_000 });
  view.show(t("Find the places in a text"), form(text, t("Search"), find), found);
}
