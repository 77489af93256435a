/** Setting up an app that reports from a pocket. */
import { get, send } from "../core/api.js";
import { buttons, element, heading, hint } from "../core/dom.js";
import { button, notice } from "../core/messages.js";
import { go, linkTo, refresh } from "../core/router.js";
import { session } from "../core/session.js";
import { t } from "../core/text.js";
import { copyable, qrCode, serverAddress, unreachableNotice } from "../shared/links.js";

/** By device id. The server shows a token once, and it is never stored here. */
export const freshTokens = new Map();

const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));

function ownTracks(token, { id, name }) {
  const url = `${serverAddress()}/ingest/owntracks`;
  const username = session.value.user.name.replace(/[^\w.-]/g, "") || "user";
  const tid = [...name].slice(0, 2).join("");
  const settings = {
    _type: "configuration",
    mode: 3,
    url,
    auth: true,
    username,
    password: token,
    deviceId: `d${id}`,
    tid,
  };
  return {
    link: `owntracks:///config?inline=${encodeURIComponent(base64(JSON.stringify(settings)))}`,
    steps: t(
      "In OwnTracks' settings, allow configuration from outside, which newer versions turn off. Then scan this with the camera.",
    ),
    opensHere: true,
    values: [
      [t("Mode"), "HTTP"],
      [t("Address"), url],
      [t("User name"), username],
      [t("Password"), token],
    ],
  };
}

function traccar(token) {
  const url = `${serverAddress()}/ingest/osmand`;
  return {
    link: `${url}?id=${token}`,
    steps: t("In Traccar Client, open the settings and scan this with its QR button."),
    values: [
      [t("Address"), url],
      [t("Device identifier"), token],
    ],
  };
}

function overland(token, { id }) {
  const url = `${serverAddress()}/ingest/overland`;
  return {
    link: `overland://setup?${new URLSearchParams({ url, token, device_id: `d${id}` })}`,
    steps: t("Install Overland, and scan this with the camera."),
    opensHere: true,
    values: [
      [t("Address"), url],
      [t("Access token"), token],
    ],
  };
}

const APPS = new Map([
  ["OwnTracks", ownTracks],
  ["Traccar", traccar],
  ["Overland", overland],
]);

export default async function trackingApps(view) {
  const path = `devices/${view.id}`;
  const device = await get(path, {}, view.signal);
  const title = t("Connect {name}", { name: device.name });
  const token = freshTokens.get(device.id);
  if (!token) {
    const renew = async () => {
      freshTokens.set(device.id, (await send("POST", `${path}/token`)).token);
      refresh();
    };
    const text = t("Setting up an app makes a new token. Any app that has this device's old one stops reporting.");
    return view.show(title, notice("key-round", text, button(t("Make a new token"), renew, { look: "pill.primary" })));
  }
  const chosen = APPS.has(view.query.app) ? view.query.app : "OwnTracks";
  const { link, steps, opensHere, values } = APPS.get(chosen)(token, device);
  const tab = (app) =>
    element(
      "button",
      { "aria-current": app === chosen, onclick: () => go(linkTo(`${path}/app`, { app }), {}, { replace: true }) },
      app,
    );
  view.show(
    title,
    element("nav.segments", { "aria-label": t("Tracking app") }, [...APPS.keys()].map(tab)),
    unreachableNotice(),
    element("p", {}, steps),
    await qrCode(link),
    buttons(
      opensHere && button(t("Open it on this phone"), link),
      button(t("Done"), linkTo(path), { look: "pill.primary" }),
    ),
    heading(t("Or type these in")),
    values.map(([label, value]) => copyable(label, value)),
    hint(t("The token can only report this device's position. It is shown only now.")),
  );
}
