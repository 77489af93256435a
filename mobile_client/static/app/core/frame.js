/** What surrounds the views: the tabs, the map's buttons and the theme. */
import { reachable } from "./api.js";
import { byId, element, fill, icon } from "./dom.js";
import { roundButton } from "./messages.js";
import { locate, lookingAt, origin } from "./position.js";
import { current, refresh } from "./router.js";
import { frame, stage } from "./stage.js";
import { store } from "./store.js";
import { display, t } from "./text.js";

const NEIGHBOURHOOD_ZOOM = 15;

export const isDark = store(false);
/** The browser's offer to install the app, where it makes one. */
export const installOffer = store(null);

function showOrigin() {
  if (origin()) frame([origin()], NEIGHBOURHOOD_ZOOM);
}

export async function goToUser() {
  await locate();
  lookingAt.set(null);
  if (current.value !== "search") showOrigin();
  if (["", "search"].includes(current.value)) refresh();
}

function drawTabs() {
  const tabs = [
    ["", "search", t("Search")],
    ["alerts", "bell", t("Alerts"), element("span.count", { id: "unread" })],
    ["devices", "smartphone", t("Devices")],
    ["you", "user", t("You")],
  ];
  const links = tabs.map(([path, symbol, ...text]) => element("a", { href: `#/${path}` }, icon(symbol), text));
  fill(byId("tabs"), links);
  current.watch((path) => {
    const open = tabs.findIndex(([start]) => start === path.split("/")[0]);
    for (const [index, link] of links.entries()) link.setAttribute("aria-current", index === Math.max(open, 0));
  });
}

function drawMapButtons() {
  const tilt = roundButton("box", t("3D view"), () => stage.tilted.set(!stage.tilted.value));
  const offline = element("p.pill.offline", {}, icon("wifi-off"), t("Offline"));
  fill(byId("map-buttons"), tilt, roundButton("locate-fixed", t("Locate me"), goToUser));
  byId("map-notes").append(offline);
  byId("stage").setAttribute("aria-label", t("Map"));
  stage.tilted.watch((on) => tilt.setAttribute("aria-pressed", on));
  stage.drawn.watch((drawn) => {
    tilt.hidden = !drawn;
  });
  reachable.watch((isUp) => {
    offline.hidden = isUp;
  });
}

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const dark = display.value.theme ? display.value.theme === "dark" : system.matches;
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    if (dark !== isDark.value) isDark.set(dark);
  };
  system.addEventListener("change", apply);
  display.watch(apply);
}

export function startFrame() {
  followTheme();
  drawTabs();
  drawMapButtons();
  addEventListener("beforeinstallprompt", (offer) => installOffer.set(offer));
}
