import { element } from "./dom.js";
import { display, locale, t } from "./text.js";

export const METRES_A_FOOT = 0.3048;
const METRES_A_MILE = 1609.344;
const DAY_MS = 86_400_000;
const DATED_AFTER_SECONDS = 14 * 86_400;
const SOON_MS = 3_600_000;
const SECONDS_IN = { day: 86_400, hour: 3600, minute: 60 };

export const SEVERITIES = { minor: t("Minor"), moderate: t("Moderate"), severe: t("Severe"), extreme: t("Extreme") };

export const inMiles = () => display.value.units === "imperial";

const amount = (number, unit, digits = 0) =>
  number.toLocaleString(locale, { style: "unit", unit, maximumFractionDigits: digits });

export function formatDistance(metres) {
  if (metres === null || metres === undefined) return "";
  if (metres < 1) return t("here");
  const rounded = (number) => (number < 100 ? number : Math.round(number / 10) * 10);
  const [large, unit] = inMiles() ? [metres / METRES_A_MILE, "mile"] : [metres / 1000, "kilometer"];
  if (inMiles() && large < 0.1) return amount(rounded(metres / METRES_A_FOOT), "foot");
  return !inMiles() && metres < 995 ? amount(rounded(metres), "meter") : amount(large, unit, large < 10 ? 1 : 0);
}

const largestUnit = (seconds) => Object.keys(SECONDS_IN).find((unit) => seconds >= SECONDS_IN[unit]);

export function formatDuration(seconds) {
  const unit = largestUnit(seconds);
  return unit ? amount(seconds / SECONDS_IN[unit], unit, 1) : amount(seconds, "second");
}

export function formatAge(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const unit = largestUnit(seconds);
  if (seconds > DATED_AFTER_SECONDS) return new Date(time).toLocaleDateString(locale, { dateStyle: "medium" });
  if (!unit) return t("just now");
  return new Intl.RelativeTimeFormat(locale, { style: "short" }).format(-Math.floor(seconds / SECONDS_IN[unit]), unit);
}

export const formatTime = (time) => new Date(time).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });

/** These two take a date or a time of day as written, which is the place's own. */
export const formatWeekday = (date, weekday = "short") =>
  new Date(date.slice(0, 10)).toLocaleDateString(locale, { weekday, timeZone: "UTC" });
export const formatClock = (clock) =>
  new Date(`2000-01-01T${clock}Z`).toLocaleTimeString(locale, { timeStyle: "short", timeZone: "UTC" });

export const titleOf = (place) => place.name || t(place.label);

/** A source's own key or value, such as "wait_minutes". */
export const readable = (key) => String(key).replaceAll("_", " ");

export const formatValue = (value) => (typeof value === "boolean" ? (value ? t("yes") : t("no")) : String(value));

export function openBadge(place) {
  if (place.cancelled) return element("span.closed", {}, t("Cancelled"));
  const standing = place.author && (place.official ? t("Official") : t("Unofficial"));
  if (place.severity) return element("span.closing", {}, dotted(SEVERITIES[place.severity], standing));
  if (standing && !place.feed) return element("span", {}, standing);
  const change = place.closes_at ?? place.opens_at;
  const wait = change && new Date(change) - Date.now();
  if (place.open === null || (wait < 0 && !place.atOtherTime)) return null; // kept results outlive what they say
  const time = change && `${wait < DAY_MS ? "" : formatWeekday(change)} ${formatClock(change.slice(11, 16))}`.trim();
  if (!place.open) return element("span.closed", {}, time ? t("Closed, opens {time}", { time }) : t("Closed"));
  if (!time) return element("span.open", {}, t("Open"));
  const isSoon = wait > 0 && wait < SOON_MS;
  return element(isSoon ? "span.closing" : "span.open", {}, t("Open until {time}", { time }));
}

/** The values that have not expired, each as [key, value, report]. */
export const liveValues = ({ status, status_reports }) =>
  Object.entries(status ?? {})
    .map(([key, value]) => [key, value, status_reports[key]])
    .filter(([, , report]) => new Date(report.expires) > Date.now());

/** Nodes with a dot between each two. */
export const dotted = (...parts) => parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));
