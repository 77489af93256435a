/** Publishing an event, or changing one's own. */
import { get, send } from "../core/api.js";
import { hint } from "../core/dom.js";
import { SEVERITIES } from "../core/format.js";
import { pointAt, wrapped } from "../core/geometry.js";
import { button, tell } from "../core/messages.js";
import { go, linkTo } from "../core/router.js";
import { session } from "../core/session.js";
import { showShapes, stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { drawing, middleOfMap } from "../shared/areas.js";
import { asIso, choice, field, folded, form, timeField } from "../shared/forms.js";

export default async function report(view) {
  const earlier = view.query.event && (await get(`resources/${view.query.event}`, {}, view.signal));
  const event = earlier?.properties ?? {};
  // A second try after a lost reply then replaces the first.
  const key = event.source_id?.replace(/^\d+\//, "") ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
  let geometry = earlier?.geometry;

  const putAt = ([lon, lat]) => {
    geometry = pointAt([wrapped(lon), lat]);
    stage.selected.set({ geometry });
    stage.shapes.set([]);
  };
  const drawArea = ({ target }) => {
    stage.selected.set(null);
    target.replaceWith(
      drawing((polygon) => {
        geometry = polygon;
      }),
    );
  };
  const publish = async ({ name, text, starts, ends, severity }) => {
    if (!geometry) throw new Error(t("Show on the map where it is."));
    const fields = {
      name,
      text,
      key,
      geometry,
      starts: asIso(starts),
      ends: asIso(ends),
      severity: severity || undefined,
    };
    const { id } = await send("POST", "events", fields);
    tell(t("The event is published."));
    go(linkTo(`place/${id}`), {}, { replace: true });
  };

  if (geometry) showShapes([geometry]);
  else if (view.state.point ?? middleOfMap()) putAt(view.state.point ?? middleOfMap());
  stage.onTap.set(putAt);
  view.show(
    earlier ? t("Edit the event") : t("Report an event"),
    form(
      [
        field(t("What is happening"), "name", { required: true, maxLength: 200, value: event.name }),
        hint(
          t("Everyone will see it, with the name {name}. Tap the map to move it.", { name: session.value.user.name }),
        ),
        folded(
          t("Details, time and area"),
          field(t("Details"), "text", { tag: "textarea", maxLength: 10_000, value: event.text }),
          timeField(t("Starts"), "starts", event.starts, t("Now, if empty")),
          timeField(t("Ends"), "ends", event.ends, t("After a day, if empty")),
          choice(t("Severity"), "severity", [["", t("None")], ...Object.entries(SEVERITIES)], event.severity ?? ""),
          button(t("Draw an area"), drawArea),
        ),
      ],
      t("Publish"),
      publish,
    ),
  );
}
