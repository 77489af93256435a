/** This phone's position, and every device that the user sees. */
import { getAll, reachable, send } from "../core/api.js";
import { element, fill, heading, hint } from "../core/dom.js";
import { dotted } from "../core/format.js";
import { button, notice } from "../core/messages.js";
import { go, linkTo, refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { session } from "../core/session.js";
import { frame } from "../core/stage.js";
import { t } from "../core/text.js";
import { field, folded, form, toggle } from "../shared/forms.js";
import { followDevices, pointOf, whereabouts } from "../shared/live.js";
import { reporting, setReporting, startReporting, unsent } from "../shared/reporting.js";
import { freshTokens } from "./tracking-apps.js";

function thisPhone(signal) {
  const [state, awake] = [hint(), element("div")];
  const setSharing = async (isOn) => (isOn ? startReporting() : setReporting({ on: false }));
  const sharing = toggle(t("Share this phone's position"), reporting.value.on, setSharing);
  const describe = () => {
    const { on } = reporting.value;
    const waiting =
      unsent.value.length > 0 && t("Positions waiting to be sent: {count}.", { count: unsent.value.length });
    sharing.querySelector("input").checked = on;
    awake.hidden = !on || !navigator.wakeLock;
    fill(
      state,
      on ? t("On. You see it, and anyone you share the device with.") : t("Off. Nothing is recorded."),
      " ",
      waiting,
    );
  };
  fill(
    awake,
    toggle(t("Keep the screen on"), reporting.value.keepAwake, (keepAwake) => setReporting({ keepAwake })),
  );
  for (const cause of [reporting, unsent]) cause.watch(describe, signal);
  return [sharing, state, awake];
}

function deviceRow(device) {
  const { id, name, owner, group } = device;
  const whose =
    owner === session.value.user.name
      ? id === reporting.value.device && t("This phone")
      : t("Shared by {name}", { name: owner });
  return row({
    symbol: "smartphone",
    title: name,
    details: [dotted(whose, group), whereabouts(device)],
    open: linkTo(`devices/${id}`),
  });
}

async function addDevice({ name }) {
  const { id, token } = await send("POST", "devices", { name });
  freshTokens.set(id, token);
  go(linkTo(`devices/${id}/app`));
}

export default async function devicesView(view) {
  const listed = element("div");
  view.show(
    t("Devices"),
    thisPhone(view.signal),
    notice(
      "info",
      t(
        "A browser reports only while this app is open on the screen. To report from a pocket, add a tracking app below.",
      ),
    ),
    heading(t("All devices")),
    listed,
    folded(
      t("Add a tracking app"),
      form(field(t("The device's name"), "name", { required: true, maxLength: 100 }), t("Continue"), addDevice),
    ),
  );
  let devices;
  try {
    devices = await getAll("devices", {}, view.signal);
  } catch (error) {
    reachable.onChange((isUp) => isUp && refresh(), view.signal);
    return fill(listed, notice("wifi-off", error.message, button(t("Try again"), refresh)));
  }
  const draw = (unknown) => {
    if (unknown) return refresh();
    if (listed.querySelector(":focus-visible")) return; // redrawing would take the keyboard's place away
    fill(
      listed,
      list(t("All devices"), devices.map(deviceRow)) || hint(t("None yet. Turn this phone on, or add a tracking app.")),
    );
  };
  draw();
  followDevices(devices, view.signal, draw);
  if (!view.again) frame(devices.flatMap(({ position }) => (position ? [pointOf(position)] : [])));
}
