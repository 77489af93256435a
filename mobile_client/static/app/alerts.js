/** The screens of alerts: making one from a search, and the inbox with what feeds it. */
import { get, send } from "./api.js";
import { byId, element } from "./dom.js";
import { dotted, formatDistance, formatTime } from "./format.js";
import { inbox, markAllRead } from "./inbox.js";
import { reporting, startReporting, stopReporting } from "./reporting.js";
import { askToSignIn, session, signOut } from "./session.js";
import { attempt, button, openPanel } from "./sheet.js";

const AREA_METRES = 2000;
const FOLLOWING_METRES = 200;
const TOAST_MS = 8000;
const ONLY_WHILE_OPEN = "A browser reports its position only while this page is open.";

let openResource;
let toastTimer;

const note = (text) => element("p", { className: "facts" }, text);
const heading = (text) => element("h2", {}, text);

async function nameOf([lon, lat]) {
  const { features } = await get("reverse", { lon, lat });
  const [street, town] = ["street", "locality"].map((kind) => features.find((each) => each.properties.kind === kind));
  const parts = [street?.properties.name ?? `${lat.toFixed(2)}, ${lon.toFixed(2)}`, town?.properties.name];
  return parts.filter(Boolean).join(", ").slice(0, 100);
}

export function offerAlert(q, origin) {
  if (!session.user) return askToSignIn(() => offerAlert(q, origin));
  const subscribe = async (fields) => {
    const wanted = { on: "match", q, ...fields };
    const isSame = (other) => Object.keys(wanted).every((key) => key === "area" || other[key] === wanted[key]);
    if (!(await get("subscriptions")).results.some(isSame)) await send("POST", "subscriptions", wanted);
    showInbox();
  };
  const area = { type: "Point", coordinates: origin };
  openPanel(`Alert me of “${q}”`, [
    origin &&
      button("When one appears here", async () => subscribe({ area, radius: AREA_METRES, name: await nameOf(origin) })),
    origin && note(`Anything new within ${formatDistance(AREA_METRES)} of where this search started.`),
    button("When I pass one", async () => subscribe({ device: await startReporting(), radius: FOLLOWING_METRES })),
    note(`Within ${formatDistance(FOLLOWING_METRES)}. This shares your position with the server. ${ONLY_WHILE_OPEN}`),
  ]);
}

function alertRow(alert) {
  const content = [
    element("span", { className: "name", dir: "auto" }, alert.title),
    element("span", { className: "facts" }, ...dotted(formatTime(alert.time), alert.text)),
  ];
  const opener = alert.resource && element("button", { onclick: () => openResource(alert.resource) }, ...content);
  const className = `${alert.read ? "" : "unread"} ${alert.urgent ? "urgent" : ""}`;
  return element("li", { className }, opener || element("div", {}, ...content));
}

function describe({ on, name, q, radius, area, areas, paused }) {
  const where = area || areas ? `around ${name || "a fixed place"}` : `within ${formatDistance(radius)} of a device`;
  const what = on === "match" ? `${q ? `“${q}”` : "Anything"} ${where}` : `On ${on}`;
  return dotted(on !== "match" && name, what, paused && "paused").join("");
}

async function fillSubscriptions(list) {
  const { results } = await get("subscriptions");
  const row = (subscription) => {
    const remove = async () => {
      await send("DELETE", `subscriptions/${subscription.id}`);
      await fillSubscriptions(list);
    };
    return element("li", {}, element("span", { dir: "auto" }, describe(subscription)), button("Remove", remove));
  };
  list.replaceChildren(...results.map(row));
  if (!results.length) list.append(element("li", { className: "facts" }, "Search for something, then tap Alert me."));
}

function showInbox() {
  if (!session.user) return askToSignIn(showInbox);
  byId("toast").hidden = true;
  const alerts = element("ol", { className: "alerts", ariaLabel: "Alerts" });
  const subscriptions = element("ul", { className: "subscriptions", ariaLabel: "Subscriptions" });
  const toggle = element("input", { type: "checkbox", role: "switch" });
  const draw = () => {
    toggle.checked = reporting.on;
    alerts.replaceChildren(...inbox.alerts.map(alertRow).reverse());
    if (!inbox.alerts.length) alerts.append(element("li", { className: "facts" }, "No alerts yet."));
  };
  toggle.onchange = attempt(async () => {
    await (toggle.checked ? startReporting().finally(draw) : stopReporting());
  });
  const open = new AbortController();
  for (const source of [inbox, reporting]) source.addEventListener("change", draw, { signal: open.signal });
  const onClosed = () => {
    open.abort();
    markAllRead().catch(() => {}); // they then stay unread, which is the safe side
  };
  const leave = () => {
    stopReporting();
    return signOut();
  };
  openPanel(
    "Alerts",
    [
      alerts,
      heading("Watching for"),
      subscriptions,
      element("label", { className: "switch" }, "Share my position", toggle),
      note(`With this server, for your alerts. Nobody else sees it. ${ONLY_WHILE_OPEN}`),
      element("div", { className: "account" }, note(`Signed in as ${session.user.name}`), button("Sign out", leave)),
    ],
    onClosed,
  );
  draw();
  attempt(() => fillSubscriptions(subscriptions))();
}

function drawButton() {
  const count = inbox.unread > 0 && element("span", { className: "count" }, String(inbox.unread));
  const sharing = reporting.on && element("span", { className: "sharing", title: "Sharing your position" });
  byId("account-button").replaceChildren(...[sharing, session.user ? "Alerts" : "Sign in", count].filter(Boolean));
}

/** `onOpen` shows a resource that an alert is about. */
export function startAlerts(onOpen) {
  openResource = onOpen;
  for (const source of [session, inbox, reporting]) source.addEventListener("change", drawButton);
  for (const id of ["account-button", "toast"]) byId(id).addEventListener("click", showInbox);
  inbox.addEventListener("alert", ({ detail }) => {
    Object.assign(byId("toast"), { textContent: detail.title, hidden: false });
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => byId("toast").toggleAttribute("hidden", true), TOAST_MS);
  });
}
