/** The user's subscriptions. */
import { getAll, send } from "../core/api.js";
import { buttons } from "../core/dom.js";
import { dotted, formatDistance, formatDuration } from "../core/format.js";
import { button, notice } from "../core/messages.js";
import { linkTo, refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { t } from "../core/text.js";
import { alertTabs, pushReminder } from "../shared/alert-tabs.js";
import { switchFor } from "../shared/forms.js";

const MOST_SHOWN = 200;
const SYMBOLS = { match: "bell", enter: "log-in", leave: "log-out", dwell: "timer", silent: "wifi-off" };

function describe({ on, q, kind, radius, area, areas, device, devices, group, seconds }, names) {
  const who = [...(devices ?? [device]).map((id) => names.get(id)), group].filter(Boolean).join(", ");
  const [time, distance] = [formatDuration(seconds ?? 0), formatDistance(radius)];
  const what = q ? `“${q}”` : kind === "event" ? t("Events") : t("Anything");
  if (on === "match" && !area && !areas) return t("{what} within {distance} of {who}", { what, distance, who });
  if (on === "match")
    return radius ? t("{what} within {distance}", { what, distance }) : t("{what} in the area", { what });
  return {
    enter: t("{who} arrives", { who }),
    leave: t("{who} leaves", { who }),
    dwell: t("{who} stays for {time}", { who, time }),
    silent: t("{who} is silent for {time}", { who, time }),
  }[on];
}

function subscriptionRow(subscription, names) {
  const { id, on, name, paused, active, quiet_hours } = subscription;
  const description = describe(subscription, names);
  const setOn = async (isOn) => {
    await send("PATCH", `subscriptions/${id}`, { paused: !isOn });
    refresh();
  };
  const state = paused ? t("Paused") : !active && t("Expired");
  return row({
    symbol: SYMBOLS[on],
    title: name || description,
    details: [dotted(name && description, state, quiet_hours && t("Quiet hours"))],
    open: linkTo(`alerts/${id}`),
    controls: switchFor(name || description, !paused, setOn),
  });
}

export default async function alertList(view) {
  const [all, devices] = await Promise.all(["subscriptions", "devices"].map((path) => getAll(path, {}, view.signal)));
  const names = new Map(devices.map(({ id, name }) => [id, name]));
  const draw = (count) =>
    view.show(
      t("Alerts"),
      alertTabs(),
      all.length
        ? pushReminder()
        : notice("bell", t("You have no alerts. Tap “Alert me” on a search or a place, or draw an area.")),
      list(
        t("My alerts"),
        all
          .slice(-count)
          .map((each) => subscriptionRow(each, names))
          .reverse(),
      ),
      buttons(
        all.length > count && button(t("Show more"), () => draw(count + MOST_SHOWN)),
        button(t("Draw an area"), "#/alerts/draw", { symbol: "pentagon" }),
        button(t("Custom alert"), "#/alerts/custom", { symbol: "plus" }),
        button(t("Report an event"), "#/report", { symbol: "megaphone" }),
      ),
    );
  draw(MOST_SHOWN);
}
