/** How the query was understood, part by part. Tapping a chip searches without it. */
import { element, icon } from "../core/dom.js";
import { formatDistance, formatDuration, formatTime } from "../core/format.js";
import { t } from "../core/text.js";
import { TABS, TEXTS } from "./tabs.js";

const WORDING = {
  where: (label, { where }) =>
    where?.relation === "in" ? t("in {place}", { place: label }) : t("near {place}", { place: label }),
  within: (label) => t("within {distance}", { distance: formatDistance(Number(label)) }),
  when: (label) => (label === "now" ? t("open now") : t(label)),
  without: (label) => t("not {word}", { word: label }),
  order: (label) => ({ best: t("best first"), latest: t("newest first") })[label] ?? t("nearest first"),
};
const FILTERS = {
  bbox: () => t("this area"),
  radius: WORDING.within,
  kind: (kind) => !TABS.has(kind) && (kind === TEXTS ? t("news and events") : t(kind)),
  source: (source) => source,
  at: formatTime,
  language: (code) => t("language: {code}", { code }),
  country: (code) => t("country: {code}", { code }),
  fresh: (days) => t("at most {time} old", { time: formatDuration(days * 86_400) }),
  podcast: (only) => (only === "true" ? t("podcasts") : t("no podcasts")),
  feed_type: (type) => t(type),
  site: (site) => site,
  group: () => t("one from each site"),
};

function chip(text, onclick) {
  const properties = { type: "button", "aria-label": t("Remove “{part}”", { part: text }), onclick };
  return element("button.chip", properties, element("span", { dir: "auto" }, text), icon("x"));
}

/** `change` is given the parameters that differ. */
export function chips(query, understood, change) {
  return [
    (understood?.parts ?? []).map(({ type, label, without }) =>
      chip(WORDING[type]?.(label, understood) ?? t(label), () => change({ q: without })),
    ),
    Object.entries(FILTERS).map(([name, word]) => {
      const text = query[name] && word(query[name]);
      return text && chip(text, () => change({ [name]: "" }));
    }),
  ];
}
