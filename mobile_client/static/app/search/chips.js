/** How the query was understood, part by part. Tapping a chip searches without it. */
import { element, icon } from "../core/dom.js";
import { formatDistance, formatTime } from "../core/format.js";
import { t } from "../core/text.js";

const WORDING = {
  where: (label, { where }) =>
    where?.relation === "in" ? t("in {place}", { place: label }) : t("near {place}", { place: label }),
  within: (label) => t("within {distance}", { distance: formatDistance(Number(label)) }),
  when: (label) => (label === "now" ? t("open now") : t(label)),
  without: (label) => t("not {word}", { word: label }),
  order: (label) => (label === "best" ? t("best first") : t("nearest first")),
};
const FILTERS = {
  bbox: () => t("this area"),
  radius: WORDING.within,
  kind: (kind) => t(kind),
  source: (source) => source,
  at: formatTime,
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
    Object.entries(FILTERS).map(([name, word]) => query[name] && chip(word(query[name]), () => change({ [name]: "" }))),
  ];
}
