/** Views and their links. A link is in the fragment, and what must stay out of links is in the history's state. */
import { queryString, reachable } from "./api.js";
import { byId, element, fill } from "./dom.js";
import { button, clearMessages, notice, roundButton } from "./messages.js";
import { session } from "./session.js";
import { restAt } from "./sheet.js";
import { clearStage } from "./stage.js";
import { departure, store } from "./store.js";
import { t } from "./text.js";

const FOCUSABLE = "a, button, input, select, textarea, summary";

/** The path of the open view. */
export const current = store("");

let routes, signIn;
let leaving = new AbortController();
let depth = 0;
const looks = []; // by depth

const stamp = (at) => ({ depth: at, since: departure.value.time });

function noteLook() {
  looks[depth] = { scroll: byId("view").scrollTop, stop: document.body.dataset.stop };
}

export const linkTo = (path, query = {}) => `#/${path}${queryString(query) && "?"}${queryString(query)}`;

export function go(link, state = {}, { replace = false } = {}) {
  noteLook();
  const entry = { ...state, ...stamp(depth + (replace ? 0 : 1)) };
  history[replace ? "replaceState" : "pushState"](entry, "", `/${link}`);
  return render();
}

export const back = (up = "") => (depth > 0 ? history.back() : go(linkTo(up), {}, { replace: true }));

/** Draws the open view again, as it stands. */
export const refresh = () => render({ again: true });

function match(path) {
  for (const [pattern, route] of Object.entries(routes)) {
    const found = path.match(new RegExp(`^${pattern.replace(":id", "(\\w+)")}$`));
    if (found) return { route, id: found[1] };
  }
  const open = (view) =>
    view.show(t("Not found"), notice("circle-alert", t("This link leads nowhere."), button(t("Search"), "#/")));
  return { route: { open, up: "" } };
}

/** Replaces the sheet's content, and leaves the focus and the scroll where they were. */
function redraw(children) {
  const view = byId("view");
  const { scrollTop } = view;
  const hadFocus = view.contains(document.activeElement);
  const focused = [...view.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  fill(view, children).scrollTop = scrollTop;
  if (hadFocus) (view.querySelectorAll(FOCUSABLE)[focused] ?? view.querySelector("h1")).focus({ preventScroll: true });
}

async function render({ again = false, scroll = 0, stop } = {}) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const { route, id } = match(path);
  const { user, required } = session.value;
  const mustSignIn = !user && (route.user || required) && !route.beforeSignIn;
  const typing = () => document.activeElement === byId("query");
  const searches = Boolean(route.searches) && !mustSignIn;
  let shown = again;

  const show = (title, ...children) => {
    if (signal.aborted) return;
    const head = element(
      searches ? "header.unseen" : "header.view-head",
      {},
      route.up !== undefined && roundButton("arrow-left", t("Back"), () => back(route.up)),
      element("h1", { tabIndex: -1, dir: "auto" }, title),
    );
    document.title = path ? `${title} · Hereabouts` : "Hereabouts";
    byId("search").hidden = !searches;
    byId("view").setAttribute("aria-busy", "false");
    redraw([head, children]);
    if (shown) return;
    shown = true;
    byId("view").scrollTop = scroll;
    if (!typing() && depth + path.length) head.lastChild.focus({ preventScroll: true });
  };

  depth = history.state.depth;
  byId("view").setAttribute("aria-busy", "true");
  if (!again) {
    clearMessages();
    clearStage(route);
    if (!(searches && typing())) restAt(stop ?? ((!mustSignIn && route.stop) || "full"));
    current.set(path);
  }
  const view = { id, query: Object.fromEntries(new URLSearchParams(query)), state: history.state, signal, again, show };
  try {
    await (mustSignIn ? signIn : route.open)(view);
  } catch (error) {
    if (signal.aborted) return;
    reachable.onChange((isUp) => isUp && refresh(), signal);
    const isGone = error.status === 404;
    const text = isGone ? t("It has been removed, or you may not see it.") : error.message;
    const next = isGone ? button(t("Search"), "#/") : button(t("Try again"), refresh);
    show(isGone ? t("Not found") : t("This could not be opened"), notice("circle-alert", text, next));
  }
}

/** Opens whatever the address bar holds. */
function arrive(isStarted) {
  if (isStarted) noteLook();
  // What an earlier user opened is not for this one to go back to.
  if (history.state && history.state.since !== departure.value.time) history.replaceState(stamp(0), "", "/");
  const [, kind, secret] = location.hash.match(/^#(setup|join|reset)=(\w+)$/) ?? [];
  const isNew = !history.state;
  const state = history.state ?? stamp(depth + 1);
  if (kind)
    history.replaceState({ ...state, kind, secret }, "", "/#/join"); // keeps the secret out of the history list
  else history.replaceState(state, "");
  return render(isNew ? {} : looks[state.depth]);
}

export function startRouter(table) {
  ({ ROUTES: routes, signIn } = table);
  const q = new URLSearchParams(location.search).get("q");
  history.replaceState(history.state ?? stamp(0), "", q ? `/${linkTo("search", { q })}` : location.href);
  addEventListener("popstate", arrive);
  return arrive(false);
}
