/** A spot that was pressed on the map, or saved. */
import { get } from "../core/api.js";
import { element, fill } from "../core/dom.js";
import { dotted } from "../core/format.js";
import { pointAt } from "../core/geometry.js";
import { notice, tell, tile } from "../core/messages.js";
import { asParameters, lookingAt } from "../core/position.js";
import { go, linkTo } from "../core/router.js";
import { profile } from "../core/session.js";
import { frame, stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { directionsButton, distanceAndDirection } from "../shared/directions.js";
import { field, form } from "../shared/forms.js";
import { savePlace } from "../shared/saving.js";

export default async function spot(view) {
  const saved = profile.value.saved_places.find(({ name }) => name === view.query.saved);
  const point = saved ? [saved.lon, saved.lat] : view.state.point;
  if (!point)
    return view.show(t("A spot on the map"), notice("map-pin", t("Press and hold the map to choose a spot.")));
  const searchHere = () => {
    lookingAt.set(point);
    go("#/");
  };
  const save = async ({ name }) => {
    await savePlace(name.trim(), point);
    tell(t("Saved."));
    go(linkTo("spot", { saved: name.trim() }), {}, { replace: true });
  };
  const address = element("p.facts.lead", { dir: "auto" }, `${point[1].toFixed(5)}, ${point[0].toFixed(5)}`);
  stage.selected.set({ geometry: pointAt(point) });
  if (saved || !stage.viewport.value) frame([point]);
  view.show(
    saved?.name ?? t("This spot"),
    address,
    element(
      "div.shortcuts",
      {},
      tile(t("Report an event"), "megaphone", () => go("#/report", { point })),
      tile(t("Alert me"), "bell-plus", () => go("#/alerts/new", { area: pointAt(point), name: saved?.name })),
      tile(t("Search here"), "search", searchHere),
      tile(t("Add a place"), "plus", () => go("#/add-place", { point })),
      directionsButton(point, saved?.name ?? ""),
    ),
    !saved &&
      form(
        field(t("Save as"), "name", { required: true, pattern: ".*\\S.*", maxLength: 100, placeholder: t("Home") }),
        t("Save"),
        save,
      ),
  );
  const nearest = (await get("reverse", asParameters(point), view.signal).catch(() => null))?.features[0]?.properties;
  const distance = distanceAndDirection(point, view.signal);
  fill(
    address,
    dotted(
      nearest && ((nearest.kind !== "locality" && nearest.address) || nearest.name),
      address.textContent,
      distance.textContent && distance,
    ),
  );
}
