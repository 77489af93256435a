/** The search input, and the keys that lead from it through the results. */
import { byId, icon } from "../core/dom.js";
import { roundButton } from "../core/messages.js";
import { current, go, linkTo } from "../core/router.js";
import { restAt } from "../core/sheet.js";
import { t } from "../core/text.js";
import { remember } from "./searching.js";

const KEY_PAUSE_MS = 90;

const input = byId("query");
let timer;

/** One history entry for a search, however many keys it took. Filters stay, and the area does not. */
function ask(typing) {
  clearTimeout(timer);
  const q = input.value.trim();
  const isOpen = current.value === "search";
  const {
    bbox,
    q: before,
    ...filters
  } = isOpen ? Object.fromEntries(new URLSearchParams(location.hash.split("?")[1])) : {};
  const replace = isOpen ? Boolean(history.state.typing) || q === (before ?? "") : !q;
  go(q || filters.kind ? linkTo("search", { q, ...filters }) : "#/", { typing, asked: Date.now() }, { replace });
}

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = [input, ...byId("view").querySelectorAll("a.row, button.row")];
  const at = stops.indexOf(event.target);
  if (!step || at < 0) return;
  event.preventDefault();
  stops[at + step]?.focus();
}

export function startSearchBox() {
  const clear = () => {
    input.value = "";
    input.focus();
    ask(true);
  };
  input.placeholder = t("Search nearby");
  input.setAttribute("aria-label", t("Search"));
  input.before(icon("search"));
  input.after(roundButton("x", t("Clear"), clear));
  input.onfocus = () => restAt("full"); // clear of the keyboard
  input.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => ask(true), KEY_PAUSE_MS);
  };
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    input.blur(); // puts a phone's keyboard away
    ask(false);
  };
  current.onChange((path) => {
    if (!["", "search"].includes(path)) clearTimeout(timer);
    if (path.startsWith("place/")) remember(input.value.trim());
  });
  byId("sheet").addEventListener("keydown", moveFocus);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, textarea, select") || byId("search").hidden) return;
    event.preventDefault();
    input.focus();
  });
  if (input.value && !location.hash) history.replaceState(null, "", linkTo("search", { q: input.value }));
}
