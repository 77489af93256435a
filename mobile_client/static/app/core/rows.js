/** Lists whose rows have a symbol, a title and some lines of detail. */
import { element, icon } from "./dom.js";
import { attempt } from "./messages.js";

/** `open` is an address or a function. `aside` stands at the row's end, and `controls` beside the row. */
export function row({ symbol, title, details = [], open, aside, controls, ...properties }) {
  const content = [
    symbol && element("span.symbol", {}, typeof symbol === "string" ? icon(symbol) : symbol),
    element(
      "span.words",
      {},
      element("span.name", { dir: "auto" }, title),
      details.map((line) => element("span.facts", { dir: "auto" }, line)),
    ),
    aside,
  ];
  const [tag, opens] = typeof open === "string" ? ["a", { href: open }] : ["button", { type: "button" }];
  if (typeof open === "function") opens.onclick = attempt(open);
  return element(
    "li",
    properties,
    open ? element(`${tag}.row`, opens, content) : element("div.row", {}, content),
    controls,
  );
}

export const list = (label, rows) => rows.some(Boolean) && element("ul.rows", { "aria-label": label }, rows);
