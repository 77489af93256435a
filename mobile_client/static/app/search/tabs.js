/** Places, events and news. */
import { get } from "../core/api.js";
import { element, fill } from "../core/dom.js";
import { button } from "../core/messages.js";
import { asParameters } from "../core/position.js";
import { linkTo } from "../core/router.js";
import { t } from "../core/text.js";

export const NEWS = "page,feed";
export const TEXTS = "page,event";
const TRENDS_SHOWN = 5;

/** By the `kind` that each searches. */
export const TABS = new Map([
  ["", t("All")],
  ["place,address,street,locality", t("Places")],
  ["event", t("Events")],
  [NEWS, t("News")],
]);

/** `open` is given the kind. */
export function kindTabs(chosen, open) {
  const tab = ([kind, title]) =>
    element("button", { "aria-current": kind === chosen, onclick: () => open(kind) }, title);
  return element("nav.kind-tabs", { "aria-label": t("Kinds of result") }, [...TABS].map(tab));
}

/** It fills in by itself, and stays empty where nothing is trending. */
export function trends(from, box, signal) {
  const node = element("nav.chips", { "aria-label": t("Trending") });
  const draw = ({ topics, names }) => {
    const top = [...topics.slice(0, TRENDS_SHOWN), ...names.slice(0, TRENDS_SHOWN)];
    fill(
      node,
      top.map(({ label, q }) => button(label, linkTo("search", { q, kind: TEXTS }), { symbol: "trending-up" })),
    );
  };
  get("trending", box ? { bbox: box.join() } : asParameters(from), signal).then(draw, () => {});
  return node;
}
