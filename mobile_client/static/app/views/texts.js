/** What a card adds for an article, a feed or a warning. */
import { buttons, heading } from "../core/dom.js";
import { button } from "../core/messages.js";
import { linkTo } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { t } from "../core/text.js";
import { TEXTS } from "../search/tabs.js";

export function aboutText({ kind, topics = [], also = [], similar = [], source, node }) {
  const copies = also.filter(({ name }) => name);
  const other = ({ id, name, site }) => row({ title: name, details: [site], open: linkTo(`place/${id}`) });
  const section = (title, items) => items.length > 0 && [heading(title), list(title, items.map(other))];
  return [
    buttons(
      kind === "feed" &&
        !node &&
        button(t("Its latest items"), linkTo("search", { source, kind: TEXTS }), { symbol: "rss" }),
      topics.map((q) => button(q, linkTo("search", { q, kind: TEXTS }), { symbol: "search" })),
    ),
    section(t("Also published as"), copies),
    section(
      t("Similar feeds"),
      similar.map(({ properties }) => properties),
    ),
  ];
}
