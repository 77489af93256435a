/** The second of an alert's two taps: each choice makes one. */
import { getAll, send } from "../core/api.js";
import { buttons, element, fill, hint } from "../core/dom.js";
import { formatDistance } from "../core/format.js";
import { pointAt } from "../core/geometry.js";
import { button, tell } from "../core/messages.js";
import { atlas } from "../core/position.js";
import { go, linkTo } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { showShapes } from "../core/stage.js";
import { t } from "../core/text.js";
import { areaOfPlace, drawing, linkToFollow, middleOfMap, shapeOf } from "../shared/areas.js";
import { reporting, startReporting } from "../shared/reporting.js";

const SEARCH_METRES = 2000;
const PASSING_METRES = 300;
const EVENTS_METRES = 500;
const FENCE_METRES = 100;
const OTHER_DEVICES_OFFERED = 4;
const SHARES_POSITION = t("Turns on this phone's position, while the app is open");

/** `fields` may be a function, for a choice that first needs this phone as a device. */
function offer(symbol, title, detail, fields) {
  const create = async () => {
    const { id } = await send(
      "POST",
      "subscriptions",
      typeof fields === "function" ? fields(await startReporting()) : fields,
    );
    await go("#/alerts/list", {}, { replace: true });
    tell(t("The alert is on."), button(t("Edit"), linkTo(`alerts/${id}`)));
  };
  return row({ symbol, title, details: [detail], open: create, className: "slow-to-tap" });
}

const reach = (radius) =>
  radius ? t("Within {distance}", { distance: formatDistance(radius) }) : t("In the area on the map");

function forSearch({ q, kind, source, radius }, area, within) {
  const asked = { on: "match", q, kind, source };
  const where = { area, radius: area?.type === "Point" ? within || Number(radius) || SEARCH_METRES : 0 };
  const passing = (device) => ({ ...asked, device, radius: PASSING_METRES });
  if (area) showShapes([shapeOf(where)]);
  return [
    area && offer("bell", t("When one appears here"), reach(where.radius), { ...asked, ...where }),
    offer("footprints", t("When I pass one"), `${reach(PASSING_METRES)}. ${SHARES_POSITION}`, passing),
  ];
}

function forArea({ name, area, radius, isTown }, devices) {
  const fence = { name, area, radius: isTown || !radius ? radius : FENCE_METRES };
  const others = devices.filter(({ id }) => id !== reporting.value.device).slice(0, OTHER_DEVICES_OFFERED);
  return [
    offer("calendar", t("When an event is reported here"), reach(radius), {
      on: "match",
      kind: "event",
      name,
      area,
      radius,
    }),
    offer("log-in", t("When I arrive"), SHARES_POSITION, (device) => ({ on: "enter", device, ...fence })),
    offer("log-out", t("When I leave"), SHARES_POSITION, (device) => ({ on: "leave", device, ...fence })),
    ...others.flatMap(({ id: device, name: who }) => [
      offer("log-in", t("When {who} arrives", { who }), "", { on: "enter", device, ...fence }),
      offer("log-out", t("When {who} leaves", { who }), "", { on: "leave", device, ...fence }),
    ]),
  ];
}

export default async function alertOffer(view) {
  const { query, state, signal } = view;
  const area = state.area ?? (middleOfMap() && pointAt(middleOfMap()));
  if (!query.place && Object.keys(query).length) {
    return view.show(
      t("Alert me: {name}", { name: query.q ?? t("Anything") }),
      list(t("Choices"), forSearch(query, area, state.within)),
      atlas.value?.community && hint(t("Other nodes' events alert you, but not their places or news.")),
    );
  }
  const spot = { name: state.name, area, radius: EVENTS_METRES };
  const [where, devices] = await Promise.all([
    query.place ? areaOfPlace(query.place, signal) : spot,
    getAll("devices", {}, signal),
  ]);
  if (!where.area) return view.show(t("Alert me"), hint(t("Press and hold the map to choose a spot.")));
  showShapes([shapeOf(where)]);
  view.show(t("Alert me: {name}", { name: where.name ?? t("This spot") }), list(t("Choices"), forArea(where, devices)));
}

export async function drawn(view) {
  const devices = await getAll("devices", {}, view.signal);
  const choices = element("div");
  const corners = view.state.corners ?? [];
  const update = (area) => {
    history.replaceState({ ...history.state, corners }, "");
    const link = area && linkToFollow({ area });
    const forOthers = link && buttons(button(t("Link and QR code"), link, { symbol: "qr-code" }));
    fill(choices, area && list(t("Choices"), forArea({ area, radius: 0 }, devices)), forOthers);
  };
  view.show(t("Draw an area"), drawing(update, corners), choices);
}
