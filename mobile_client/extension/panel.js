/** The side panel. A page is read and sent in `suggest` alone: when the user asks, or on a site that they allowed. */
import { buttons, byId, element, fill, hint, outsideLink } from "../static/app/core/dom.js";
import { dotted, formatAge, formatDistance, formatTime, openBadge, titleOf } from "../static/app/core/format.js";
import { announce, attempt, button, notice, warn } from "../static/app/core/messages.js";
import { list, row } from "../static/app/core/rows.js";
import { t } from "../static/app/core/text.js";
import { symbolOf } from "../static/app/search/kinds.js";
import { choice, folded, toggle } from "../static/app/shared/forms.js";
import { reasonOf, summaryOf, verdictOn } from "../static/app/shared/suggestions.js";
import { readPage } from "./reading.js";
import { call } from "./server.js";
import { allow, allowedSites, browser, hostOf, revoke, save, settings, siteOf } from "./settings.js";
import { setupForm, siteList } from "./setup.js";

const SETTLING_MS = 500; // many sites change their address before their text

const { id: windowId } = await browser.windows.getCurrent();

/** The tab in view. Its `site` is null until the browser lets the panel see it. */
let page = {};
let looks = 0;
let asks = 0;

const setBusy = (isBusy) => byId("results").setAttribute("aria-busy", isBusy);

function resultRow({ id, properties: place }, server) {
  const { name, label, starts, published, site, address, distance } = place;
  const time = starts ? formatTime(starts) : published && formatAge(published);
  const item = row({
    symbol: symbolOf(place),
    title: titleOf(place),
    details: [dotted(name && t(label), openBadge(place), time, site), !site && address, reasonOf(place)],
    aside: element("span.distance", {}, formatDistance(distance)),
    open: `${server}/#/place/${encodeURIComponent(id)}`,
  });
  Object.assign(item.firstChild, { target: "_blank", rel: "noreferrer" });
  return item;
}

function draw(found, server) {
  const rows = found.features.map((feature) => resultRow(feature, server));
  const credits = dotted(...found.credits.map(({ text, url }) => outsideLink(url, text)));
  fill(byId("results"), summaryOf(found), list(t("Results"), rows), element("p.credit", {}, credits));
  announce(verdictOn(found));
}

async function read({ tabId, site }, isAsked) {
  const injected = browser.scripting.executeScript({ target: { tabId }, func: readPage, args: [isAsked] });
  const content = (await injected.catch(() => []))[0]?.result;
  // The tab may have moved on to another site meanwhile.
  if (!content || siteOf(content.url) !== site) throw new Error(t("The browser does not let this page be read."));
  if (!content.text) throw new Error(t("This page has no text."));
  return content;
}

async function suggest({ isAsked }) {
  const [shown, ask] = [page, ++asks];
  const isWanted = () => shown === page && ask === asks;
  Object.assign(shown, { isSent: true, isAsked });
  warn("");
  setBusy(true);
  fill(byId("results"), hint(t("Looking…")));
  try {
    const [content, chosen] = await Promise.all([read(shown, isAsked), settings()]);
    const { place, around, server } = chosen;
    const where = place && around === "position" ? { lat: place.lat, lon: place.lon } : {};
    const found = await call(chosen, "related", { ...content, ...where });
    if (isWanted()) draw(found, server);
  } catch (error) {
    if (isWanted()) fill(byId("results"), notice("circle-alert", error.message));
    if (isWanted()) announce(error.message);
  }
  if (isWanted()) setBusy(false);
}

function controlsFor(site, isAllowed) {
  if (!site) return notice("info", t("For suggestions on a web page, press the Hereabouts button in the toolbar."));
  const change = async (isOn) => {
    if (!isOn) return revoke(site);
    if (!(await allow(site))) throw new Error(t("The browser did not allow it."));
  };
  return [
    element("p.site", {}, hostOf(site)),
    buttons(button(t("Suggest for this page"), () => suggest({ isAsked: true }), { look: "pill.primary" })),
    toggle(t("Always on this site"), isAllowed, change),
  ];
}

function nearChoice({ place, around }) {
  const options = [
    ["position", place?.name],
    ["page", t("Where the page is about")],
  ];
  const change = async ({ target }) => {
    await save({ around: target.value });
    if (page.isSent) await suggest({ isAsked: page.isAsked });
  };
  if (!place) return hint(t("To look near you, set your place in the settings."));
  return choice(t("Look near"), "around", options, around, { onchange: attempt(change) });
}

/** Follows the tab in view. `isPressed` is for the toolbar button. */
async function look({ isPressed = false } = {}) {
  const turn = ++looks;
  // The button asks only where the panel has said so. Otherwise it merely opens the panel.
  const isAsked = isPressed && page.site === null;
  const [[tab], sites] = await Promise.all([browser.tabs.query({ active: true, windowId }), allowedSites()]);
  if (turn !== looks) return isPressed && look({ isPressed });
  const site = tab && !tab.incognito ? siteOf(tab.url) : null;
  const [address, isAllowed] = [site && tab.url.split("#")[0], sites.includes(site)];
  if (page.tabId !== tab?.id || page.address !== address) {
    page = { tabId: tab?.id, address, site };
    fill(byId("controls"), controlsFor(site, isAllowed));
    fill(byId("results"), !isAllowed && hint(t("Nothing is sent until you ask, or allow the site.")));
    setBusy(false);
  }
  for (const input of byId("controls").querySelectorAll("input")) input.checked = isAllowed;
  if (site && isAsked) return suggest({ isAsked });
  if (!isAllowed || tab.status !== "complete") return;
  await new Promise((resolve) => setTimeout(resolve, SETTLING_MS));
  if (turn === looks && !page.isSent) await suggest({ isAsked });
}

async function showSettings(changes = { place: true }) {
  if (changes.place) fill(byId("near"), nearChoice(await settings()));
  fill(sitesBox, siteList(await allowedSites()));
  await look();
}

const sitesBox = element("div");
fill(byId("settings"), folded(t("Settings"), setupForm(await settings()), sitesBox));
browser.tabs.onActivated.addListener(() => look());
browser.tabs.onUpdated.addListener((_id, _change, tab) => tab.active && tab.windowId === windowId && look());
browser.runtime.onMessage.addListener(({ pressedIn }) => {
  if (pressedIn === windowId) look({ isPressed: true });
});
browser.storage.onChanged.addListener((changes) => showSettings(changes));
browser.permissions.onRemoved.addListener(() => showSettings({}));
await showSettings();
