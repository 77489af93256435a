import { get, getAll, send, upload } from "../core/api.js";
import { buttons, element, fill, heading, hint } from "../core/dom.js";
import { formatAge, formatTime } from "../core/format.js";
import { button, roundButton, tell, tile } from "../core/messages.js";
import { back, linkTo, refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { session } from "../core/session.js";
import { frame, stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { directionsButton } from "../shared/directions.js";
import { asIso, dangerous, field, fileButton, folded, form, timeField } from "../shared/forms.js";
import { followDevices, pointOf, whereabouts } from "../shared/live.js";
import { flush, reporting, setReporting, unsent } from "../shared/reporting.js";

const sharePath = (path, name) => `${path}/shares/${encodeURIComponent(name)}`;

function sharing(path, shares) {
  const shareRow = ({ user, until }) =>
    row({
      symbol: "user",
      title: user,
      details: [until ? t("Until {time}", { time: formatTime(until) }) : t("Until you stop it")],
      controls: roundButton("x", t("Stop sharing with {name}", { name: user }), () =>
        send("DELETE", sharePath(path, user)).then(refresh),
      ),
    });
  const share = ({ user, until }) => send("POST", `${path}/shares`, { user, until: asIso(until) }).then(refresh);
  return [
    heading(t("Who sees it")),
    list(t("Who sees it"), shares.map(shareRow)) || hint(t("Only you.")),
    folded(
      t("Share with someone"),
      hint(t("They see its positions from now on, never earlier ones.")),
      form(
        [
          field(t("Their user name"), "user", { required: true, autocapitalize: "off" }),
          timeField(t("Until"), "until", null, t("Until you stop it, if empty")),
        ],
        t("Share"),
        share,
      ),
    ),
  ];
}

function pastPositions(path) {
  const importFile = async (file) => {
    const { stored, repeated, refused } = await upload(`${path}/import`, file);
    tell(t("Stored: {stored}. Already there: {repeated}. Refused: {refused}.", { stored, repeated, refused }));
  };
  const forget = () => send("DELETE", `${path}/positions`).then(refresh);
  return folded(
    t("History"),
    buttons(
      button("GPX", `/api/v1/${path}/track.gpx`, { symbol: "download" }),
      button("GeoJSON", `/api/v1/${path}/track.geojson`, { symbol: "download" }),
      fileButton(t("Import a track"), "", importFile),
      dangerous(t("Delete all positions"), t("Delete all of this device's positions?"), forget),
    ),
  );
}

function settings(path, { id, name, group }) {
  const isThisPhone = id === reporting.value.device;
  const remove = async () => {
    if (isThisPhone) {
      setReporting({ on: false, device: null });
      unsent.set([]);
    }
    await send("DELETE", path);
    back("devices");
  };
  const adopt = async () => {
    await flush();
    setReporting({ device: id });
    refresh();
  };
  return folded(
    t("Settings"),
    form(
      [
        field(t("Name"), "name", { value: name, required: true, maxLength: 100 }),
        field(t("Group"), "group", { value: group, maxLength: 100, help: t("An alert can watch a whole group") }),
      ],
      t("Save"),
      (fields) => send("PATCH", path, fields).then(refresh),
    ),
    buttons(
      !isThisPhone && button(t("This is the phone I am using"), adopt),
      dangerous(t("Delete the device"), t("Delete this device, with its positions and alerts?"), remove),
    ),
  );
}

const dropped = (messages) =>
  messages.length > 0 &&
  folded(
    t("Messages that could not be used"),
    list(
      t("Messages that could not be used"),
      messages.map(({ reason, time }) => row({ title: reason, details: [formatAge(time)] })),
    ),
  );

export default async function deviceView(view) {
  const path = `devices/${view.id}`;
  const device = await get(path, {}, view.signal);
  const user = session.value.user.name;
  const isOwn = device.owner === user;
  const shares = isOwn ? await getAll(`${path}/shares`, {}, view.signal) : [];
  const [state, actions] = [element("p.facts.lead"), element("div.shortcuts")];
  let directions = null;
  const follow = () => {
    fill(state, whereabouts(device));
    directions?.remove();
    if (!device.position) return;
    directions = actions.appendChild(directionsButton(pointOf(device.position), device.name));
    if (!stage.movedByUser.value) frame([pointOf(device.position)]);
  };
  const leave = () => send("DELETE", sharePath(path, user)).then(() => back("devices"));

  fill(
    actions,
    tile(t("Tracks"), "footprints", linkTo(`${path}/track`)),
    isOwn && tile(t("Tracking app"), "qr-code", linkTo(`${path}/app`)),
  );
  view.show(
    device.name,
    state,
    actions,
    isOwn
      ? [sharing(path, shares), pastPositions(path), settings(path, device), dropped(device.dropped)]
      : [
          hint(t("Shared by {name}", { name: device.owner })),
          buttons(dangerous(t("Stop seeing it"), t("Stop seeing this device?"), leave)),
        ],
  );
  stage.movedByUser.set(false);
  follow();
  followDevices([device], view.signal, follow);
}
