/** Other nodes' results, which come after this server's own. */
import { get } from "../core/api.js";
import { buttons, byId, element } from "../core/dom.js";
import { button, notice, tell } from "../core/messages.js";
import { stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { isWaiting } from "../search/searching.js";

const SIGNS_OF_USE = ["pointerdown", "pointermove", "wheel", "keydown"];

export function troubles({ nodes = [] }) {
  const words = ({ name: node, via: mirror, state }) =>
    ({
      failed: t("{node} did not answer, so its results are missing.", { node }),
      mirrored: t("{node} did not answer, so its results are copies from {mirror}.", { node, mirror }),
      thinned: t("{node} has too many of these to send them all.", { node }),
    })[state];
  return nodes.map((node) => words(node) && notice("info", words(node)));
}

/** For words that are still being typed, which no other node is told. */
export const offerToAsk = ({ nodes }) =>
  nodes && buttons(button(t("Ask other nodes too"), () => byId("search").requestSubmit(), { symbol: "globe" }));

/** Calls `show` as each node answers. Once the user is at the list it stays as it is, until they ask for the rest. */
export async function streamIn(first, parameters, signal, show) {
  let [shown, latest, isInUse] = [first, first, false];
  const use = () => {
    isInUse = shown.features.length > 0;
  };
  for (const type of SIGNS_OF_USE) byId("view").addEventListener(type, use, { signal, passive: true });
  const showLatest = () => {
    [shown, isInUse] = [latest, false];
    withdraw();
    show(latest);
  };
  const note = element("span.pill", { role: "status" }, t("Asking other nodes…"));
  const offer = button(t("Show"), showLatest);
  const withdraw = () => offer.isConnected && tell("");
  const hold = () => {
    const ids = new Set(shown.features.map(({ id }) => id));
    const added = latest.features.filter(({ id }) => !ids.has(id));
    stage.results.set([...shown.features, ...added]);
    if (added.length) tell(t("Other nodes have {count} more.", { count: added.length }), offer, { lasting: true });
  };
  byId("map-notes").append(note);
  signal.addEventListener("abort", () => {
    note.remove();
    withdraw();
  });
  // Another server process may start afresh, so the count of those heard is kept here.
  for (let heard = 0; isWaiting(latest); ) {
    heard = Math.max(heard, latest.nodes.filter(({ state }) => state !== "waiting").length) + 1;
    const failed = (node) => (node.state === "waiting" ? { ...node, state: "failed" } : node);
    const page = await get("search", { ...parameters, heard }, signal).catch(() => null);
    if (signal.aborted) return;
    latest = page ? { ...page, call: "search" } : { ...latest, partial: true, nodes: latest.nodes.map(failed) };
    (isInUse ? hold : showLatest)();
  }
  note.textContent = t("Not every node answered");
  note.hidden = latest.nodes.every(({ state }) => ["answered", "thinned"].includes(state));
}
