/** A place's or an event's card. */
import { get, send } from "../core/api.js";
import { buttons, element, fill, heading, outsideLink } from "../core/dom.js";
import { dotted, liveValues, openBadge, titleOf } from "../core/format.js";
import { distanceBetween, pointAt } from "../core/geometry.js";
import { button, notice, tell, tile } from "../core/messages.js";
import { lookingAt, me, origin } from "../core/position.js";
import { back, go, linkTo, refresh } from "../core/router.js";
import { session } from "../core/session.js";
import { frame, showShapes, stage } from "../core/stage.js";
import { kept } from "../core/store.js";
import { display, t } from "../core/text.js";
import { distanceOf, zoomFor } from "../search/list.js";
import { forgetResult, found } from "../search/searching.js";
import { directionsButton, distanceAndDirection } from "../shared/directions.js";
import { dangerous } from "../shared/forms.js";
import { inbox } from "../shared/inbox.js";
import { shareLink } from "../shared/links.js";
import { savedAs, savePlace, unsavePlace } from "../shared/saving.js";
import { details, liveStatus, phoneOf, sourceFields, week, whyThis } from "./place-details.js";
import { aboutText } from "./texts.js";

const ANOTHER_TOWN_METRES = 5000;
const AGEING_MS = 2000;
const RENEWAL_MS = 20_000;

const savedCards = kept("cards", {});

/** What is known without asking the server. */
function atHand(id) {
  const { alerts } = inbox.value;
  const features = [
    ...stage.results.value,
    ...(found.value?.features ?? []),
    ...alerts.map(({ resource }) => resource),
  ];
  const feature = features.find((each) => each?.id === id);
  if (feature) return { ...feature.properties, point: feature.geometry?.coordinates };
  const saved = savedAs(id);
  const bare = { id, label: "Place", open: null, categories: [], tags: {} };
  return saved && (savedCards.value[id] ?? { ...bare, name: saved.name, point: [saved.lon, saved.lat] });
}

/** Without what holds only for today. */
function keepIfSaved({ week, score, distance, opens_at, closes_at, ...lasting }) {
  const cards = Object.entries({ ...savedCards.value, [lasting.id]: { ...lasting, open: null } });
  if (savedAs(lasting.id)) savedCards.set(Object.fromEntries(cards.filter(([id]) => savedAs(id))));
}

/** Its values age and expire while the card is open, and newer ones come. */
function liveSection(place, signal) {
  let reported = place;
  const node = element("div", {}, liveStatus(reported));
  if (!liveValues(place).length) return node;
  const draw = () => fill(node, liveStatus(reported));
  const renew = async () => {
    if (document.hidden) return;
    reported = (await get(`resources/${place.id}`, {}, signal).catch(() => null))?.properties ?? reported;
    draw();
  };
  const timers = [setInterval(draw, AGEING_MS), setInterval(renew, RENEWAL_MS)];
  const stop = () => (node.isConnected && !signal.aborted) || timers.forEach(clearInterval);
  timers.push(setInterval(stop, AGEING_MS));
  document.addEventListener("visibilitychange", renew, { signal });
  return node;
}

function actions(place) {
  const { id, url } = place;
  const isText = ["page", "feed"].includes(place.kind);
  const point = !isText && place.point;
  const [saved, phone] = [savedAs(id), phoneOf(place)];
  const save = async () => {
    await (saved ? unsavePlace(saved) : savePlace(titleOf(place), point, id));
    refresh();
  };
  return element(
    "div.shortcuts",
    {},
    (isText || place.kind === "event") &&
      /^https?:/i.test(url ?? "") &&
      tile(t("Read"), "globe", url, { target: "_blank", rel: "noreferrer" }),
    point && directionsButton(point, titleOf(place)),
    point && tile(t("Alert me"), "bell-plus", linkTo("alerts/new", { place: id })),
    point && place.kind !== "event" && tile(t("Save"), "star", save, { "aria-pressed": Boolean(saved) }),
    tile(t("Share"), "share-2", () => shareLink(titleOf(place), linkTo(`place/${id}`))),
    phone && tile(t("Call"), "phone", phone.href),
  );
}

function contributions(place) {
  const { id, kind, point, node } = place;
  const author = kind === "event" && !place.feed && !node && place.author;
  const { user } = session.value;
  const isOwn = Boolean(author) && author === user?.name;
  const remove = async () => {
    await send("DELETE", `resources/${id}`);
    forgetResult(id);
    tell(t("The event was removed."));
    back();
  };
  return buttons(
    kind === "place" &&
      !node &&
      button(t("Report how it is now"), linkTo(`place/${id}/status`), { symbol: "activity" }),
    point && !place.snippet && button(t("Follow events here"), linkTo("follow", { place: id }), { symbol: "qr-code" }),
    isOwn && button(t("Edit"), () => go(linkTo("report", { event: id })), { symbol: "pencil" }),
    (isOwn || (author && user?.admin)) && dangerous(t("Remove"), t("Remove this event for everyone?"), remove),
  );
}

function credit({ source, source_id, credit, credits = [], also = [] }) {
  const isOsm = credit?.url.includes("openstreetmap") && /^(node|way|relation)\/\d+$/.test(source_id);
  const sources = source && t("Source: {name}", { name: [source, ...also.map((other) => other.source)].join(", ") });
  const edit = isOsm && outsideLink(`https://www.openstreetmap.org/${source_id}`, t("See or correct it"));
  return element("p.credit", {}, dotted(sources, ...credits.map(({ url, text }) => outsideLink(url, text)), edit));
}

function draw(view, place, trouble) {
  const isOnePoint = place.point && !place.outline && !(place.precision > 0);
  const distance = isOnePoint && me.value ? distanceAndDirection(place.point, view.signal) : distanceOf(place);
  view.show(
    titleOf(place),
    element("p.facts.lead", {}, dotted(place.name && t(place.label), openBadge(place), distance)),
    actions(place),
    trouble,
    liveSection(place, view.signal),
    details(place),
    place.week && [heading(t("Opening hours")), week(place.week)],
    aboutText(place),
    whyThis(place),
    sourceFields(place),
    contributions(place),
    credit(place),
  );
}

function select(place) {
  if (!place.point) return;
  stage.selected.set({ id: place.id, geometry: pointAt(place.point), properties: place });
  frame([place.point], zoomFor(place));
  // Whoever opens a place in another town means to look around there next.
  const isElsewhere = !origin() || distanceBetween(origin(), place.point) > ANOTHER_TOWN_METRES;
  if (isElsewhere && !place.snippet) lookingAt.set(place.point);
}

export default async function card(view) {
  let place = atHand(view.id);
  if (place && !view.again) {
    draw(view, place);
    select(place);
  }
  try {
    const { geometry, properties } = await get(`resources/${view.id}`, { lang: display.value.language }, view.signal);
    if (view.signal.aborted) return;
    const wasPlaced = Boolean(place);
    place = { ...place, ...properties, distance: place?.distance, atOtherTime: false };
    keepIfSaved(place);
    if (!wasPlaced) select(place);
    if (geometry && geometry.type !== "Point" && !view.again) showShapes([geometry]);
    draw(view, place);
    if (!me.value) me.onChange((fix) => fix && refresh(), view.signal);
  } catch (error) {
    if (!place || view.signal.aborted) throw error;
    const text = error.status === 404 ? t("This has since been removed.") : error.message;
    draw(view, place, notice("circle-alert", text, error.status !== 404 && button(t("Try again"), refresh)));
  }
}
