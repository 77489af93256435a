/** The sections of a card. */
import { element, heading, hint, outsideLink } from "../core/dom.js";
import {
  formatAge,
  formatClock,
  formatTime,
  formatValue,
  formatWeekday,
  liveValues,
  readable,
} from "../core/format.js";
import { locale, t } from "../core/text.js";
import { folded } from "../shared/forms.js";

const MATCHED = {
  name: t("Its name matches your words."),
  words: t("Your words are in its name, its address or its description."),
  kind: t("It is the kind of place that you asked for."),
  ontology: t("Places of this kind usually offer what you asked for."),
  wordnet: t("What you asked for is a kind of thing that such places offer."),
  encoder: t("Its kind is close in meaning to your words."),
  "start of a name": t("Its name starts with what you typed."),
  spelling: t("Its name is spelled nearly like your words."),
  "spare word": t("It matches all but one of your words."),
  street: t("The house number is not known, and this is its street."),
  "nearest kind": t("It is the closest kind of place that is loaded."),
  "live value": t("What is reported of it just now meets your conditions."),
  text: t("Your words, or their topic, are in its title or its text."),
  "some words": t("Its text has the most telling of your words."),
  anything: t("It is nearby, and meets your conditions."),
};

function definitions(pairs, look = "dl") {
  const given = pairs.filter(([, value]) => value);
  const items = given.map(([term, value]) => [element("dt", {}, term), element("dd", { dir: "auto" }, value)]);
  return given.length > 0 && element(look, {}, items);
}

export function phoneOf({ tags }) {
  const text = (tags.phone ?? tags["contact:phone"])?.split(";")[0].trim();
  return text && { text, href: `tel:${text.replace(/\(0\)|[^\d+]/g, "")}` };
}

export function details(place) {
  const { tags, starts, ends, url } = place;
  const phone = phoneOf(place);
  return [
    place.text && element("p.text", { dir: "auto" }, place.text),
    definitions([
      [t("When"), [starts, ends].filter(Boolean).map(formatTime).join(" – ")],
      [t("Published"), !starts && place.published && formatTime(place.published)],
      [t("From"), place.author],
      [t("Address"), place.address],
      [t("Phone"), phone && outsideLink(phone.href, phone.text)],
      [t("Feed"), tags.feed_url && outsideLink(tags.feed_url, tags.feed_url)],
      [t("Website"), url && outsideLink(url, url.replace(/^https?:\/\/(www\.)?|\/$/g, ""))],
      [t("Hours"), !place.week && tags.opening_hours?.split(/;\s*/).join("\n")],
      [t("Cuisine"), tags.cuisine && readable(tags.cuisine).replaceAll(";", ", ")],
      [t("Wheelchair"), tags.wheelchair && t(tags.wheelchair)],
      [t("Population"), Number(tags.population) > 0 && Number(tags.population).toLocaleString(locale)],
    ]),
  ];
}

export function liveStatus(place) {
  const values = liveValues(place).map(([key, value, { by, time }]) => {
    const age = formatAge(time);
    const origin = by === "sensor" ? t("sensor, {age}", { age }) : t("said by a visitor, {age}", { age });
    return [readable(key), [element("strong.live", {}, formatValue(value)), " ", element("small", {}, origin)]];
  });
  return values.length > 0 && [heading(t("Right now")), definitions(values)];
}

export function week(days) {
  const span = ({ opens, closes, certain }) => {
    const text =
      opens === "00:00" && closes === "24:00" ? t("All day") : `${formatClock(opens)} – ${formatClock(closes)}`;
    return certain ? text : t("{hours}, not certain", { hours: text });
  };
  const day = ({ date, hours }, index) => [
    index ? formatWeekday(date, "long") : t("Today"),
    hours.map(span).join("\n") || t("Closed"),
  ];
  return definitions(days.map(day), "dl.week");
}

export function whyThis({ score }) {
  if (!score) return null;
  const points = (number) =>
    number.toLocaleString(locale, { signDisplay: "exceptZero", minimumFractionDigits: 2, maximumFractionDigits: 2 });
  const parts = {
    text: t("Your words"),
    prominence: t("How well known"),
    profile: t("Your profile"),
    distance: t("Distance"),
    freshness: t("How new"),
    precedence: t("Yielding to surer results"),
    total: t("Total"),
  };
  return folded(
    t("Why this result"),
    element("p", {}, MATCHED[score.manner]),
    definitions(
      Object.entries(parts)
        .filter(([name]) => score[name] || name === "total")
        .map(([name, title]) => [title, points(score[name])]),
    ),
    hint(t("Names are ranked by the total. Kinds of place come nearest first.")),
  );
}

export const sourceFields = ({ tags }) =>
  Object.keys(tags).length > 0 && folded(t("All that the source says"), definitions(Object.entries(tags)));
