import { offerAlert, startAlerts } from "./alerts.js";
import { get } from "./api.js";
import { showCard } from "./card.js";
import { byId } from "./dom.js";
import { display } from "./format.js";
import { isInRegion, locate, mayLocate } from "./position.js";
import { showResults } from "./results.js";
import { session, startSession } from "./session.js";
import { closeView, openView, warn } from "./sheet.js";

const TYPING_PAUSE_MS = 250;
const ANOTHER_TOWN_METRES = 5000;
const WELCOME = "Search for a kind of place, a name, an address or a town.";
const UNDERSTOOD_WELL = ["name", "kind", "ontology", "anything"];

let map = null; // arrives later than the page, and not at all without WebGL
let regions = [];
let origin = null; // where searches start: the user's position, or wherever they took the map
let originIsUser = false;
let found = { q: "", features: [], credits: [], following: null };
let opened = null;
let searching = new AbortController();
let typingTimer;

function draw(status) {
  showResults({ ...found, hasMore: Boolean(found.following), status }, open);
  map?.showMarkers(found.features, open);
}

/** While the user is still typing, the last word may be unfinished. */
async function fetchResults(q, typing, signal) {
  const position = origin ? { lon: origin[0].toFixed(6), lat: origin[1].toFixed(6) } : {};
  if (!q) return session.user ? get("for-you", position, signal) : { features: [], credits: [] };
  const page = await get("search", { q, ...position }, signal);
  if (!typing || UNDERSTOOD_WELL.includes(page.understood?.matched_by)) return page;
  const suggested = await get("suggest", { q, ...position, limit: 20 }, signal);
  return suggested.features.length ? suggested : page;
}

function statusOf(q, { features, understood }) {
  if (!q) return features.length ? "For you nearby" : WELCOME;
  const from = understood?.where?.name ?? (originIsUser ? "you" : "the map's middle");
  const summary = features.length ? `Distances are from ${from}.` : `Nothing found for “${q}”.`;
  const when = understood?.when ? [`Time: ${understood.when}.`] : [];
  return [...(understood?.notes ?? []), ...when, summary].join(" ");
}

async function search({ more = false, typing = false } = {}) {
  clearTimeout(typingTimer);
  searching.abort();
  searching = new AbortController();
  const { signal } = searching;
  const q = byId("query").value.trim();
  if (q) closeView();
  let page;
  try {
    await described;
    page = await (more ? get(...found.following, signal) : fetchResults(q, typing, signal));
  } catch (error) {
    return signal.aborted || warn(error.message);
  }
  if (signal.aborted) return;
  const next = page.next && new URL(page.next);
  for (const { properties } of page.features)
    properties.askedWhen = page.understood?.when && properties.kind === "place";
  found = {
    q,
    features: [...(more ? found.features : []), ...page.features],
    credits: more ? found.credits : page.credits,
    following: next && [next.pathname.split("/").at(-1), next.searchParams],
  };
  draw(statusOf(q, page));
  if (q && !more) {
    warn("");
    byId("sheet").scrollTop = 0;
    map?.frame(found.features, page.understood?.where?.point ?? origin);
  }
}

function startFrom(position) {
  origin = position;
  originIsUser = false;
}

/** Whoever chooses a place in another town means to look around there next. */
function travelTo({ geometry, properties }) {
  if (geometry && (!origin || properties.distance > ANOTHER_TOWN_METRES)) startFrom(geometry.coordinates);
}

async function open(feature) {
  openView("card", () => {
    opened = null;
    map?.select(null);
    map?.frame(found.features, origin);
  });
  opened = feature;
  showCard(feature.properties, () => history.back());
  map?.select(feature);
  travelTo(feature);
  try {
    const full = await get(`resources/${feature.id}`);
    if (opened !== feature) return;
    showCard({ ...full.properties, distance: feature.properties.distance }, () => history.back());
    map?.outline(full.geometry);
  } catch (error) {
    warn(error.status === 404 ? "This has since been removed." : error.message);
  }
}

function offerOwnRegion(reason) {
  byId("elsewhere-reason").textContent = reason;
  byId("elsewhere").hidden = !reason;
}

async function goToUser() {
  let position;
  try {
    position = (await locate()).slice(0, 2);
    await described;
  } catch (error) {
    return warn(error.message);
  }
  warn("");
  originIsUser = !regions.length || regions.some((region) => isInRegion(position, region));
  const shown = regions.find((region) => region.demo) ?? regions[0];
  origin = originIsUser ? position : shown.centre;
  if (shown) {
    const what = shown.demo ? `the demo: ${shown.title}` : shown.title;
    offerOwnRegion(originIsUser ? "" : `Nothing is loaded around you yet, so this is ${what}.`);
  }
  search();
  await drawn;
  map?.showMe(position);
  if (!found.q) map?.goTo(origin);
}

const admitted = new Promise((resolve) => {
  session.addEventListener("change", () => (session.user || !session.required) && resolve());
});

const described = admitted
  .then(() => get("map"))
  .then((description) => {
    regions = description.regions;
    origin = regions[0]?.centre ?? null;
    byId("command").textContent = description.command;
    if (!regions.length) offerOwnRegion("No region is loaded, so only towns and countries can be found.");
    return description;
  });

const drawn = Promise.all([described, import("./map.js")])
  .then(([description, { ResultMap }]) => {
    map = new ResultMap(byId("map"), description, origin, startFrom);
    map.showMarkers(found.features, open);
    if (found.q) map.frame(found.features, origin);
  })
  .catch(() => byId("map").replaceChildren("The map cannot be drawn here. Search works without it."));

byId("search").addEventListener("submit", async (event) => {
  event.preventDefault();
  byId("query").blur(); // puts a phone's keyboard away
  await search();
  if (found.features[0]?.properties.kind === "locality") travelTo(found.features[0]);
});
byId("query").addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => search({ typing: true }), TYPING_PAUSE_MS);
});
byId("shortcuts").addEventListener("click", ({ target }) => {
  if (!target.value) return;
  byId("query").value = target.value;
  search();
});
byId("more").addEventListener("click", () => search({ more: true }));
byId("alert-me").addEventListener("click", () => offerAlert(found.q, origin));
byId("locate").addEventListener("click", goToUser);

history.replaceState(null, "");
startAlerts(open);
session.addEventListener("change", async () => {
  display.units = session.user ? (await get("profile").catch(() => display)).units : "metric";
  if (!byId("query").value) search();
});
draw(WELCOME);
startSession().catch((error) => warn(error.message));
if (await mayLocate()) goToUser();
