import { offerAlert, startAlerts } from "./alerts.js";
import { get } from "./api.js";
import { showCard } from "./card.js";
import { byId } from "./dom.js";
import { isInRegion, locate, mayLocate } from "./position.js";
import { showResults } from "./results.js";
import { session, startSession } from "./session.js";
import { closeView, openView, warn } from "./sheet.js";

const TYPING_PAUSE_MS = 250;
const ANOTHER_TOWN_METRES = 5000;
const WELCOME = "Search for a kind of place, a name, an address or a town.";
const NOTHING = { q: "", features: [], credits: [], following: null };

let map = null; // arrives later than the page, and not at all without WebGL
let regions = [];
let origin = null; // where searches start: the user's position, or wherever they took the map
let originIsUser = false;
let found = NOTHING;
let opened = null;
let searching = new AbortController();
let typingTimer;

function draw(status) {
  showResults({ ...found, hasMore: Boolean(found.following), status }, open);
  map?.showMarkers(found.features, open);
}

async function search({ more = false } = {}) {
  clearTimeout(typingTimer);
  searching.abort();
  searching = new AbortController();
  const { signal } = searching;
  const q = byId("query").value.trim();
  if (!q) {
    found = NOTHING;
    return draw(WELCOME);
  }
  closeView();
  try {
    await described;
    const position = origin ? { lon: origin[0].toFixed(6), lat: origin[1].toFixed(6) } : {};
    const page = await get("search", more ? found.following : { q, ...position }, signal);
    found = {
      q,
      features: [...(more ? found.features : []), ...page.features],
      credits: more ? found.credits : page.credits,
      following: page.next && new URL(page.next).searchParams,
    };
  } catch (error) {
    return signal.aborted || warn(error.message);
  }
  warn("");
  const from = originIsUser ? "Distances are from you." : "Distances are from the map's middle.";
  draw(found.features.length ? from : `Nothing found for “${q}”.`);
  if (!more) {
    byId("sheet").scrollTop = 0;
    map?.frame(found.features, origin);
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
  if (!found.features.length) map?.goTo(origin);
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
    map.frame(found.features, origin);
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
  typingTimer = setTimeout(search, TYPING_PAUSE_MS);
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
startSession().catch((error) => warn(error.message));
search();
if (await mayLocate()) goToUser();
