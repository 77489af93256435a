/** Short messages above the tabs, and buttons whose failure is shown there. */
import { byId, element, fill, icon } from "./dom.js";
import { t } from "./text.js";

const NEWS_MS = 7000;
const ON_THE_WAY_MS = 300;

let newsTimer;
let toldAt = 0;

function show(id, text, action) {
  const close = element("button.round", { "aria-label": t("Dismiss"), onclick: () => fill(byId(id)) }, icon("x"));
  fill(byId(id), text && element("div.message", {}, element("p", { dir: "auto" }, text), action, close));
}

export function tell(text, action = null, { lasting = false } = {}) {
  show("news", text, action);
  clearTimeout(newsTimer);
  toldAt = lasting ? Infinity : Date.now();
  if (!lasting) newsTimer = setTimeout(() => show("news", ""), NEWS_MS);
}

/** When the user moves on. What was said on the way out of a view is meant for the next. */
export function clearMessages() {
  warn("");
  if (Date.now() - toldAt > ON_THE_WAY_MS) show("news", "");
}

/** It stays until it is dismissed, or the user moves on. */
export const warn = (text) => show("trouble", text);

/** For screen readers alone. */
export function announce(text) {
  byId("announcer").textContent = text;
}

/** An event handler that shows its failure, and ignores a second tap while the first is under way. */
export function attempt(action) {
  let busy = false;
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (busy) return;
    const source = event?.currentTarget;
    busy = true;
    source?.classList?.add("busy");
    try {
      warn("");
      await action(event);
    } catch (error) {
      if (error.name !== "AbortError") warn(error.message);
    } finally {
      busy = false;
      source?.classList?.remove("busy");
    }
  };
}

/** `action` is a function, or an address to go to. */
export function button(text, action, { look = "pill", symbol, ...properties } = {}) {
  const children = [symbol && icon(symbol), text];
  if (typeof action === "string") return element(`a.${look}`, { href: action, ...properties }, children);
  return element(`button.${look}`, { type: "button", onclick: attempt(action), ...properties }, children);
}

export const tile = (text, symbol, action, properties) => button(text, action, { look: "tile", symbol, ...properties });

export const roundButton = (symbol, label, action) =>
  button("", action, { look: "round", symbol, "aria-label": label, title: label });

/** Says what is the matter, and what to do next. */
export const notice = (symbol, text, ...actions) =>
  element("div.notice", {}, icon(symbol), element("div", {}, element("p", {}, text), actions));
