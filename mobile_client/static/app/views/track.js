/** Where a device went on one day. */
import { get, getAll, queryString, send } from "../core/api.js";
import { buttons, element, fill, hint } from "../core/dom.js";
import { formatDistance } from "../core/format.js";
import { distanceBetween, pointAt } from "../core/geometry.js";
import { button, notice, roundButton } from "../core/messages.js";
import { go, linkTo, refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { session } from "../core/session.js";
import { frame, showShapes, stage } from "../core/stage.js";
import { locale, t } from "../core/text.js";
import { asLocal, dangerous } from "../shared/forms.js";
import { followDevices, pointOf } from "../shared/live.js";

const NEW_TRIP_AFTER_MS = 1_800_000;

const dayOf = (time) => asLocal(time).slice(0, 10);
const clock = ({ time }) => new Date(time).toLocaleTimeString(locale, { timeStyle: "short" });
const lengthOf = (trip) =>
  trip.slice(1).reduce((sum, fix, index) => sum + distanceBetween(pointOf(trip[index]), pointOf(fix)), 0);
const shapeOf = (trip) =>
  trip.length > 1 ? { type: "LineString", coordinates: trip.map(pointOf) } : pointAt(pointOf(trip[0]));

/** By the calendar, since a day may have 23 or 25 hours. */
function midnight(day, offset = 0) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + offset);
  return date;
}

function tripsOf(fixes) {
  const trips = [];
  for (const fix of fixes) {
    const last = trips.at(-1);
    if (last && new Date(fix.time) - new Date(last.at(-1).time) < NEW_TRIP_AFTER_MS) last.push(fix);
    else trips.push([fix]);
  }
  return trips;
}

function tripRow(trip) {
  const metres = lengthOf(trip);
  return row({
    symbol: "footprints",
    title: trip.length > 1 ? `${clock(trip[0])} – ${clock(trip.at(-1))}` : clock(trip[0]),
    details: [t("Positions: {count}", { count: trip.length })],
    aside: metres >= 1 && element("span.distance", {}, formatDistance(metres)),
    open: () => frame(trip.map(pointOf)),
  });
}

export default async function track(view) {
  const path = `devices/${view.id}`;
  const device = await get(path, {}, view.signal);
  const asked = view.query.day ? `${view.query.day}T12:00` : view.query.at;
  const day = dayOf(asked) || dayOf(device.position?.time ?? Date.now());
  const span = { since: midnight(day).toISOString(), until: new Date(midnight(day, 1) - 1).toISOString() };
  const fixes = await getAll(`${path}/positions`, span, view.signal);
  const open = (other) => other && go(linkTo(`${path}/track`, { day: other }), {}, { replace: true });
  const forget = () => send("DELETE", `${path}/positions?${queryString(span)}`).then(refresh);
  const latest = device.position && button(t("Its latest day"), () => open(dayOf(device.position.time)));
  const trips = element("div");
  const draw = () => {
    const found = tripsOf(fixes);
    stage.shapes.set(found.map(shapeOf));
    fill(
      trips,
      list(t("Trips"), found.map(tripRow)) ||
        notice("footprints", t("There are no positions on this day. Choose another."), latest),
    );
  };
  const takeLive = () => {
    const { position } = device;
    if (!position || dayOf(position.time) !== day || new Date(position.time) <= new Date(fixes.at(-1)?.time ?? 0))
      return;
    fixes.push(position);
    draw();
  };

  if (view.signal.aborted) return;
  draw();
  showShapes(stage.shapes.value);
  view.show(
    device.name,
    element(
      "div.toolbar",
      {},
      roundButton("chevron-left", t("Previous day"), () => open(dayOf(midnight(day, -1)))),
      element("input", {
        type: "date",
        value: day,
        "aria-label": t("Day"),
        onchange: ({ target }) => open(target.value > "1980" && target.value),
      }),
      roundButton("chevron-right", t("Next day"), () => open(dayOf(midnight(day, 1)))),
    ),
    trips,
    device.owner === session.value.user.name
      ? fixes.length > 0 &&
          buttons(
            button("GPX", `/api/v1/${path}/track.gpx?${queryString(span)}`, { symbol: "download" }),
            dangerous(t("Delete this day"), t("Delete this day's positions?"), forget),
          )
      : hint(t("You see its positions from when it was shared with you.")),
  );
  if (day === dayOf(Date.now())) followDevices([device], view.signal, takeLive);
}
