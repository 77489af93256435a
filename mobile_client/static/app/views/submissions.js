/** Adding a feed, a page or a place for everyone. */
import { getAll, send } from "../core/api.js";
import { heading, hint } from "../core/dom.js";
import { dotted, formatAge } from "../core/format.js";
import { pointAt, wrapped } from "../core/geometry.js";
import { roundButton, tell } from "../core/messages.js";
import { go, linkTo, refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { middleOfMap } from "../shared/areas.js";
import { field, form } from "../shared/forms.js";

const STATES = {
  pending: t("Waiting for review"),
  queued: t("Being fetched"),
  listed: t("Listed"),
  failed: t("Failed"),
  removed: t("Removed"),
};

function submissionRow({ id, state, url, place, problem, source_name, created }) {
  const withdraw = () =>
    confirm(t("Withdraw it, with all that it brought?")) && send("DELETE", `submissions/${id}`).then(refresh);
  return row({
    symbol: place ? "map-pin" : "rss",
    title: place?.name ?? url,
    details: [dotted(STATES[state], formatAge(created)), problem],
    open: source_name && !problem && linkTo("search", { source: source_name, q: place?.name }),
    controls: roundButton("trash-2", t("Withdraw"), withdraw),
  });
}

export default async function submissions(view) {
  const own = await getAll("submissions", {}, view.signal);
  const address = field(t("Address of a feed or a page"), "url", {
    type: "url",
    required: true,
    placeholder: "https://…",
  });
  view.show(
    t("Add a feed, page or place"),
    form(address, t("Submit"), (fields) => send("POST", "submissions", fields).then(refresh)),
    hint(t("To add a place, press and hold the map where it is.")),
    own.length > 0 && [
      heading(t("What you have submitted")),
      list(t("What you have submitted"), own.map(submissionRow).reverse()),
    ],
  );
}

export function addPlace(view) {
  let point = null;
  const putAt = ([lon, lat]) => {
    point = [wrapped(lon), lat];
    stage.selected.set({ geometry: pointAt(point) });
  };
  const submit = async ({ url, ...fields }) => {
    if (!point) throw new Error(t("Show on the map where it is."));
    await send("POST", "submissions", { ...fields, url: url || undefined, lon: point[0], lat: point[1] });
    tell(t("Thank you. It is submitted."));
    go("#/you/submissions", {}, { replace: true });
  };
  if (view.state.point ?? middleOfMap()) putAt(view.state.point ?? middleOfMap());
  stage.onTap.set(putAt);
  view.show(
    t("Add a place"),
    form(
      [
        field(t("Name"), "name", { required: true, maxLength: 200 }),
        field(t("Kind of place"), "category", { maxLength: 100, placeholder: t("cafe") }),
        field(t("Opening hours"), "opening_hours", { maxLength: 255, placeholder: "Mo-Fr 09:00-17:00" }),
        field(t("Website"), "url", { type: "url" }),
        field(t("Details"), "text", { tag: "textarea", maxLength: 2000 }),
      ],
      t("Submit"),
      submit,
    ),
  );
}
