/** The sheet shows the results, or one view on top of them, which Back closes. */
import { byId, element } from "./dom.js";

let onClosed = null;

export function warn(message) {
  byId("notice").textContent = message;
  byId("notice").hidden = !message;
}

function show(id) {
  for (const view of ["listing", "card", "panel"]) byId(view).hidden = view !== id;
  byId("sheet").scrollTop = 0;
  warn("");
}

export function openView(id, whenClosed = () => {}) {
  if (history.state !== "view") history.pushState("view", "");
  onClosed?.();
  onClosed = whenClosed;
  show(id);
  byId(id).focus({ preventScroll: true });
}

export function closeView() {
  if (!onClosed) return;
  history.replaceState(null, ""); // going back instead would race with a view that opens next
  onPopped();
}

function onPopped() {
  onClosed?.();
  onClosed = null;
  show("listing");
}

export function openPanel(title, children, whenClosed = undefined) {
  openView("panel", whenClosed);
  const back = element("button", { type: "button", className: "back", onclick: () => history.back() }, "‹ Back");
  byId("panel").replaceChildren(back, element("h1", {}, title), ...children.filter(Boolean));
}

/** A button or form handler whose failure is shown. */
export const attempt = (action) => async (event) => {
  event?.preventDefault();
  try {
    warn("");
    await action(event);
  } catch (error) {
    warn(error.message);
    byId("sheet").scrollTop = 0;
  }
};

export const button = (text, action) =>
  element("button", { type: "button", className: "pill", onclick: attempt(action) }, text);

window.addEventListener("popstate", onPopped);
