/** What there is before anything has been typed. */
import { get, reachable } from "../core/api.js";
import { buttons, byId, element, heading, hint } from "../core/dom.js";
import { formatAge } from "../core/format.js";
import { goToUser } from "../core/frame.js";
import { button, notice, roundButton, tile } from "../core/messages.js";
import { asParameters, denied, me, origin } from "../core/position.js";
import { go, linkTo, refresh } from "../core/router.js";
import { profile } from "../core/session.js";
import { stage } from "../core/stage.js";
import { display, t } from "../core/text.js";
import { SHORTCUTS } from "./kinds.js";
import { coverageNotice, resultList } from "./list.js";
import { found, recent } from "./searching.js";
import { kindTabs } from "./tabs.js";

const SAVED_SHOWN = 8;
const WARNING_METRES = 5000;

export const linkToSaved = ({ resource, name }) =>
  resource ? linkTo(`place/${resource}`) : linkTo("spot", { saved: name });

function shortcuts() {
  const links = SHORTCUTS.map(([symbol, title, q]) => tile(title, symbol, linkTo("search", { q: t(q) })));
  return element("nav.shortcuts", { "aria-label": t("Categories") }, links);
}

function remembered() {
  const saved = profile.value.saved_places.slice(0, SAVED_SHOWN);
  const forget = () => {
    recent.set([]);
    found.set(null);
    refresh();
  };
  const chips = [
    saved.map((place) => button(place.name, linkToSaved(place), { symbol: "star" })),
    recent.value.map((q) => button(q, linkTo("search", { q }), { symbol: "history" })),
    recent.value.length > 0 && roundButton("trash-2", t("Clear recent searches"), forget),
  ];
  return saved.length + recent.value.length > 0 && element("div.chips", {}, chips);
}

function locationOffer() {
  if (me.value) return null;
  if (denied.value) return hint(t("Location is off, so searches start from the middle of the map."));
  return buttons(button(t("Use my position"), goToUser, { symbol: "locate-fixed" }));
}

/** Those in force here, which are drawn on the map and come before all else. */
async function warningsAround(signal) {
  if (!origin()) return [];
  const { features } = await get(
    "search",
    { ...asParameters(origin()), kind: "event", radius: WARNING_METRES, local: true },
    signal,
  );
  return features.filter(({ properties }) => properties.official && properties.severity && !properties.cancelled);
}

export async function home(view) {
  const tabs = () => kindTabs("", (kind) => kind && go(linkTo("search", { kind })));
  const draw = (...rest) =>
    view.show(t("Search"), tabs(), shortcuts(), coverageNotice(), remembered(), locationOffer(), rest);
  if (!view.again && document.activeElement !== byId("query")) byId("query").value = "";
  draw();
  reachable.onChange((isUp) => isUp && refresh(), view.signal);
  const drawn = JSON.stringify(profile.value.saved_places);
  profile.onChange(({ saved_places }) => JSON.stringify(saved_places) === drawn || refresh(), view.signal);
  try {
    const parameters = { ...asParameters(origin()), limit: 10, explain: true, lang: display.value.language };
    const [page, warnings] = await Promise.all([get("for-you", parameters, view.signal), warningsAround(view.signal)]);
    if (view.signal.aborted) return;
    const features = [...warnings, ...page.features.filter(({ id }) => !warnings.some((each) => each.id === id))];
    stage.results.set(features);
    draw(features.length > 0 && [heading(t("Nearby")), resultList({ ...page, features })]);
  } catch (error) {
    if (view.signal.aborted) return;
    const last = error.status ? null : found.value;
    stage.results.set(last?.features ?? []);
    draw(
      notice("wifi-off", error.message, button(t("Try again"), refresh)),
      last && [heading(t("“{query}”, {age}", { query: last.q, age: formatAge(last.time) })), resultList(last)],
    );
  }
}
