/** Every field of a subscription. */
import { get, getAll, send } from "../core/api.js";
import { buttons, element, hint } from "../core/dom.js";
import { button, tell } from "../core/messages.js";
import { back } from "../core/router.js";
import { t } from "../core/text.js";
import { linkToFollow } from "../shared/areas.js";
import {
  asIso,
  check,
  choice,
  dangerous,
  field,
  folded,
  form,
  group,
  lengthField,
  timeField,
} from "../shared/forms.js";
import { areasEditor, asFields } from "./alert-areas.js";
import { kindChoice } from "./filters.js";

const USUAL_SECONDS = 1800;
const USUAL_FOLLOWING_METRES = 300;

// What each sort of alert is called, and the parts of the form that it uses.
const SORTS = {
  match: [t("Something appears in an area"), "query", "areas"],
  passing: [t("Something is near a device"), "query", "reach", "devices"],
  enter: [t("A device arrives"), "areas", "devices"],
  leave: [t("A device leaves"), "areas", "devices"],
  dwell: [t("A device stays"), "areas", "devices", "time"],
  silent: [t("A device goes silent"), "devices", "time"],
};

function deviceFields({ device, devices, group: name }, known) {
  const chosen = devices ?? [device];
  const groups = [...new Set(known.map((each) => each.group).filter(Boolean))].map((each) => [each, each]);
  return group(
    t("Devices"),
    known.length
      ? known.map(({ id, name }) => check(name, "devices", chosen.includes(id), id))
      : hint(t("Add a device first, under Devices.")),
    (groups.length > 0 || name) && choice(t("And all in the group"), "group", [["", t("None")], ...groups], name),
  );
}

function timing({ quiet_hours: quiet, expires }) {
  const clock = (text, name) => field(text, name, { type: "time", value: quiet?.[name].slice(0, 5) });
  const node = folded(
    t("Quiet hours and expiry"),
    element("div.side-by-side", {}, clock(t("Quiet from"), "start"), clock(t("Quiet until"), "end")),
    hint(t("What comes then is sent as one message afterwards. Official severe warnings never wait.")),
    timeField(t("Expires"), "expires", expires),
  );
  return Object.assign(node, { open: Boolean(quiet || expires) });
}

function quietHours({ start, end }, earlier) {
  if (Boolean(start) !== Boolean(end)) throw new Error(t("Quiet hours need a start and an end."));
  const time_zone = earlier?.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  return start ? { start, end, time_zone } : null;
}

export default async function alertEditor(view) {
  const isNew = view.id === "custom";
  const path = isNew ? "subscriptions" : `subscriptions/${view.id}`;
  const [old, devices] = await Promise.all([
    isNew ? { on: "match" } : get(path, {}, view.signal),
    getAll("devices", {}, view.signal),
  ]);
  const areas = old.areas ?? (old.area ? [{ area: old.area, radius: old.radius }] : []);
  const oldSort = old.on === "match" && !areas.length && !isNew ? "passing" : old.on;
  let reach = (oldSort === "passing" && old.radius) || USUAL_FOLLOWING_METRES;
  const setReach = (metres) => {
    reach = metres;
  };

  const parts = {
    query: [
      field(t("Search words"), "q", { value: old.q, maxLength: 300, placeholder: t("Anything") }),
      element(
        "div.side-by-side",
        {},
        kindChoice(old.kind),
        field(t("From the source"), "source", { value: old.source }),
      ),
    ],
    reach: lengthField(t("Within"), reach, setReach),
    areas: group(t("Where"), areasEditor(areas)),
    devices: deviceFields(old, devices),
    time: field(t("For how many minutes"), "minutes", {
      type: "number",
      min: 0,
      step: "any",
      value: (old.seconds ?? USUAL_SECONDS) / 60,
    }),
  };
  const sections = Object.entries(parts).map(([name, content]) => element("fieldset", { name }, content));
  const showSort = (sort) => {
    for (const section of sections) section.hidden = section.disabled = !SORTS[sort].includes(section.name);
  };
  const save = async (values, data) => {
    const uses = (part) => SORTS[values.sort].includes(part);
    const fields = {
      on: values.sort === "passing" ? "match" : values.sort,
      ...Object.fromEntries(["name", "q", "kind", "source", "group"].map((name) => [name, values[name] ?? ""])),
      ...asFields(uses("areas") ? areas : []),
      ...(uses("reach") && { radius: reach }),
      devices: data.getAll("devices").map(Number),
      seconds: uses("time") ? Math.round(values.minutes * 60_000) / 1000 : null,
      quiet_hours: quietHours(values, old.quiet_hours),
      expires: asIso(values.expires),
    };
    if (uses("areas") && !areas.length) throw new Error(t("Add an area first."));
    if (uses("devices") && !fields.devices.length && !fields.group) throw new Error(t("Choose a device first."));
    await send(isNew ? "POST" : "PATCH", path, fields);
    tell(t("Saved."));
    back("alerts/list");
  };
  const remove = () => send("DELETE", path).then(() => back("alerts/list"));
  const sorts = Object.entries(SORTS).map(([sort, [title]]) => [sort, title]);
  const forOthers = linkToFollow(old);

  showSort(oldSort);
  view.show(
    isNew ? t("Custom alert") : t("Edit the alert"),
    form(
      [
        choice(t("Alert me when"), "sort", sorts, oldSort, { onchange: ({ target }) => showSort(target.value) }),
        field(t("Name"), "name", { value: old.name, maxLength: 100, placeholder: t("Such as “the depot”") }),
        sections,
        timing(old),
      ],
      t("Save"),
      save,
    ),
    buttons(
      forOthers && button(t("Link and QR code"), forOthers, { symbol: "qr-code" }),
      !isNew && dangerous(t("Delete"), t("Delete this alert?"), remove),
    ),
  );
}
