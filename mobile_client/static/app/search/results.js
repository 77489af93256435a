import { reachable } from "../core/api.js";
import { buttons, byId, element, heading, hint } from "../core/dom.js";
import { formatAge, titleOf } from "../core/format.js";
import { boxPolygon, coarsened, distanceBetween, isInBox, pointAt, wrapped } from "../core/geometry.js";
import { announce, button, notice, roundButton } from "../core/messages.js";
import { asParameters, origin, startsFromUser } from "../core/position.js";
import { go, linkTo, refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { profile, session } from "../core/session.js";
import { stage } from "../core/stage.js";
import { display, t } from "../core/text.js";
import { chips } from "./chips.js";
import { linkToSaved } from "./home.js";
import { coverageNotice, frameResults, resultList } from "./list.js";
import { found, isWaiting, otherNodes, remember, search, withNextPage } from "./searching.js";
import { kindTabs, NEWS, TABS, trends } from "./tabs.js";

const FRESH_MS = 300_000;
const SAME_SPOT_METRES = 100;
const FAR_OFF_METRES = 30_000;

/** The history entry whose results are in `found`. Coming back to it keeps the list as it was. */
let answered = null;

function savedLike(q) {
  const matching = profile.value.saved_places.filter(({ name }) => q && name.toLowerCase().includes(q.toLowerCase()));
  const rows = matching
    .slice(0, 3)
    .map((place) => row({ symbol: "star", title: place.name, open: linkToSaved(place) }));
  return list(t("Saved places"), rows);
}

function summary({ features, understood, nodes }) {
  if (!features.length) return isWaiting({ nodes }) ? t("Asking other nodes…") : t("Nothing was found.");
  const place = understood?.where?.name;
  return place ? t("Distances are from {place}.", { place }) : t("Distances are from the middle of the map.");
}

function offerThisArea(view) {
  const searchHere = () => {
    const { box } = stage.viewport.value;
    go(linkTo("search", { ...view.query, radius: "", bbox: coarsened(box).join() }), { box });
  };
  const offer = button(t("Search this area"), searchHere, { look: "pill.primary", symbol: "search" });
  byId("map-notes").append(offer);
  stage.movedByUser.watch((moved) => {
    offer.hidden = !moved;
  }, view.signal);
  view.signal.addEventListener("abort", () => offer.remove());
}

function startOf(box) {
  if (!box?.every(Number.isFinite) || (origin() && isInBox(origin(), box))) return origin();
  const [[west, south], , [east, north]] = boxPolygon(box).coordinates[0];
  return [wrapped((west + east) / 2), (south + north) / 2];
}

export async function results(view) {
  const { query, state, signal } = view;
  const q = query.q ?? "";
  const box = state.box ?? query.bbox?.split(",").map(Number);
  const from = startOf(box);
  const isFromUser = startsFromUser() && from === origin();
  const key = JSON.stringify([query, box]);
  const entry = `${state.depth} ${state.asked} ${key}`;
  const parameters = {
    ...query,
    bbox: box?.join(),
    ...asParameters(from),
    explain: true,
    lang: display.value.language,
  };

  const trending = !q && query.kind === NEWS && trends(from, box, signal);
  const change = (changes) => {
    const changed = { ...query, ...changes };
    go(Object.values(changed).some(Boolean) ? linkTo("search", changed) : "#/", {
      box: changed.bbox ? box : undefined,
    });
  };
  const alertMe = ({ understood }) => {
    const { where, within } = understood ?? {};
    const [bounds, centre] = [box ?? where?.bbox, where?.point ?? from];
    go(linkTo("alerts/new", query), { area: bounds ? boxPolygon(bounds) : centre && pointAt(centre), within });
  };
  const draw = (page, ...notices) => {
    const { features, understood, related = [], next } = page;
    const more = async () => take(await withNextPage(page, signal));
    stage.results.set(features);
    view.show(
      q || TABS.get(query.kind) || t("Results"),
      kindTabs(query.kind ?? "", (kind) => change({ kind })),
      trending,
      element(
        "div.understood",
        {},
        chips(query, understood, change),
        element(
          "div.tools",
          {},
          button(t("Alert me"), () => alertMe(page), { symbol: "bell-plus" }),
          roundButton("sliders-horizontal", t("Filter, share and download"), () =>
            go(linkTo("filters", query), { box }),
          ),
        ),
      ),
      coverageNotice(),
      notices,
      state.typing && otherNodes?.offerToAsk(page),
      !isWaiting(page) && understood?.notes.map((note) => notice("info", t(note))),
      !(features.length && (page.fromUser || features.every(({ geometry }) => !geometry))) && hint(summary(page)),
      savedLike(q),
      resultList(page, (site) => change({ site, group: "" })),
      otherNodes?.troubles(page),
      !features.length &&
        !isWaiting(page) &&
        hint(t("Try other words, remove a chip, or move the map. An alert tells you when one appears.")),
      next && buttons(button(t("Show more"), more)),
      related.length > 0 && [
        heading(t("Related")),
        buttons(related.map((topic) => button(topic, linkTo("search", { q: topic })))),
      ],
    );
  };
  const take = (page) => {
    const fromUser = isFromUser && !page.understood?.where;
    for (const { properties } of page.features) properties.atOtherTime = Boolean(query.at);
    const taken = { q, key, from, time: Date.now(), fromUser, ...page };
    if (!page.provisional) {
      found.set(taken);
      answered = entry;
      const first = page.features[0]?.properties;
      announce(
        first
          ? t("Results: {count}. First: {name}.", { count: page.features.length, name: titleOf(first) })
          : summary(page),
      );
    }
    draw(taken);
    byId("view").setAttribute("aria-busy", Boolean(page.provisional));
  };

  if (document.activeElement !== byId("query") || !state.typing) byId("query").value = q;
  if (!state.typing) remember(q);
  offerThisArea(view);
  const last = found.value?.key === key ? found.value : null;
  // A traveller's map is not flown home for the moment until other nodes answer.
  const isFarOff = (page) => isWaiting(page) && page.features[0]?.properties.distance > FAR_OFF_METRES;
  const frameAll = (page) =>
    state.box || isFarOff(page) || frameResults(page.features, page.understood?.where?.point ?? from);
  const takeAndFrame = (page) => {
    take(page);
    if (!stage.movedByUser.value) frameAll(page);
  };
  const hasMoved = last?.from && from && distanceBetween(last.from, from) > SAME_SPOT_METRES;
  if (last && answered === entry && Date.now() - last.time < FRESH_MS && !(view.again && hasMoved)) {
    draw(last);
    frameAll(last);
    return isWaiting(last) && otherNodes.streamIn(last, parameters, signal, takeAndFrame);
  }
  if (last) draw(last);
  try {
    await search(parameters, { typing: state.typing, signal }, (page) => {
      take(page);
      frameAll(page);
    });
    if (!signal.aborted && isWaiting(found.value))
      await otherNodes.streamIn(found.value, parameters, signal, takeAndFrame);
    if (q && !state.typing && !signal.aborted && session.value.crawls) {
      const { crawlForMore } = await import("./crawling.js");
      crawlForMore(parameters, signal, take);
    }
  } catch (error) {
    if (signal.aborted) return;
    const trouble = notice(error.status ? "circle-alert" : "wifi-off", error.message, button(t("Try again"), refresh));
    reachable.onChange((isUp) => isUp && refresh(), signal);
    stage.results.set([]);
    if (!last) return view.show(q, element("div.chips", {}, chips(query, null, change)), trouble, savedLike(q));
    draw(last, trouble, hint(t("These results were found {age}.", { age: formatAge(last.time) })));
    frameAll(last);
  }
}
