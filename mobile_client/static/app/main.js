import { get } from "./api.js";
import { showCard } from "./card.js";
import { byId } from "./dom.js";
import { isInRegion, locate, mayLocate } from "./position.js";
import { showResults } from "./results.js";

const TYPING_PAUSE_MS = 250;
const WELCOME = "Search for a kind of place, a name, an address or a town.";

let map = null; // arrives later than the page, and not at all without WebGL
let regions = [];
let origin = null; // where searches start: the user's position, or wherever they moved the map
let originIsUser = false;
let found = { features: [], credits: [], following: null };
let opened = null;
let searching = new AbortController();
let typingTimer;

function warn(message) {
  byId("notice").textContent = message;
  byId("notice").hidden = !message;
}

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
  if (opened) history.back();
  if (!q) {
    found = { features: [], credits: [], following: null };
    return draw(WELCOME);
  }
  try {
    await described;
    const position = origin ? { lon: origin[0].toFixed(6), lat: origin[1].toFixed(6) } : {};
    const page = await get("search", more ? found.following : { q, ...position }, signal);
    found = {
      features: [...(more ? found.features : []), ...page.features],
      credits: more ? found.credits : page.credits,
      following: page.next && new URL(page.next).searchParams,
    };
  } catch (error) {
    return signal.aborted || warn(error.message);
  }
  warn("");
  const from = originIsUser ? "Distances are from you." : "Distances are from where the map was.";
  draw(found.features.length ? from : `Nothing found for “${q}”. Try whole words, or fewer of them.`);
  if (!more) {
    byId("sheet").scrollTop = 0;
    map?.frame(found.features, origin);
  }
}

async function open(feature) {
  if (!opened) history.pushState("card", "");
  setOpened(feature);
  showCard(feature.properties, () => history.back());
  byId("card").focus();
  try {
    const full = await get(`resources/${feature.id}`);
    if (opened !== feature) return;
    showCard({ ...full.properties, distance: feature.properties.distance }, () => history.back());
    map?.outline(full.geometry);
  } catch (error) {
    warn(error.message);
  }
}

function setOpened(feature) {
  opened = feature;
  byId("card").hidden = !feature;
  byId("listing").hidden = Boolean(feature);
  map?.select(feature);
}

function offerOwnRegion(reason) {
  byId("elsewhere-reason").textContent = reason;
  byId("elsewhere").hidden = !reason;
}

async function goToUser() {
  let position;
  try {
    position = await locate();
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

function onMapMoved(centre) {
  origin = centre;
  originIsUser = false;
}

const described = get("map").then((description) => {
  regions = description.regions;
  origin = regions[0]?.centre ?? null;
  if (!regions.length) offerOwnRegion("No region is loaded, so only towns and countries can be found.");
  return description;
});

const drawn = Promise.all([described, import("./map.js")])
  .then(([description, { ResultMap }]) => {
    map = new ResultMap(byId("map"), description, origin, onMapMoved);
    map.showMarkers(found.features, open);
    map.frame(found.features, origin);
  })
  .catch(() => byId("map").replaceChildren("The map cannot be drawn here. Search works without it."));

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("query").blur(); // puts a phone's keyboard away
  search();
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
byId("locate").addEventListener("click", goToUser);
window.addEventListener("popstate", () => {
  setOpened(null);
  map?.frame(found.features, origin);
});

search();
if (await mayLocate()) goToUser();
