/** Asks the server, and keeps the last answer. */
import { get, parametersOf } from "../core/api.js";
import { kept } from "../core/store.js";

const UNDERSTOOD_WELL = ["name", "kind", "ontology", "anything"];
const SETTLED_MS = 250; // without a key, after which the words are searched as they stand
const SUGGESTIONS_AFTER_MS = 150; // an answer that takes longer has suggestions stand in
const RECENT_KEPT = 6;

/** The page or pages last shown, with the `parameters` that asked for them. */
export const found = kept("found", null);
export const recent = kept("recent", []);

export const remember = (q) => q && recent.set([q, ...recent.value.filter((each) => each !== q)].slice(0, RECENT_KEPT));

/** Fetched only in a community. */
export let otherNodes;
export const isWaiting = ({ nodes = [] }) => nodes.some(({ state }) => state === "waiting");

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Calls `show` with the first answer, and again if a better one comes. Never with a worse one, or once aborted. */
export async function search(parameters, { typing, signal }, show) {
  let isFinal = false;
  const suggest = async () => {
    if (!typing) await pause(SUGGESTIONS_AFTER_MS);
    if (isFinal || !parameters.q) return null;
    const page = await get("suggest", { ...parameters, limit: 20 }, signal);
    if (!isFinal && !signal.aborted && page.features.length) show({ ...page, call: "suggest", provisional: true });
    return page;
  };
  const suggested = suggest().catch(() => null);
  if (typing) await pause(SETTLED_MS);
  // What is being typed stays on this server. Other nodes are asked once it is submitted, and not waited for.
  const whom = typing ? { local: true } : { heard: 0 };
  let page = { ...(await get("search", { ...parameters, ...whom }, signal)), call: "search" };
  if (typing && !UNDERSTOOD_WELL.includes(page.understood?.matched_by)) {
    const completed = await suggested; // the last word is likely unfinished
    if (completed?.features.length) page = { ...completed, nodes: page.nodes, call: "suggest" };
  }
  if (page.nodes) otherNodes = await import("../shared/nodes.js");
  isFinal = true;
  if (!signal.aborted) show(page);
}

export async function withNextPage(last, signal) {
  const page = await get(last.call, parametersOf(last.next), signal);
  const credits = [...new Map([...last.credits, ...page.credits].map((credit) => [credit.text, credit])).values()];
  const shown = new Set(last.features.map(({ id }) => id));
  const features = [...last.features, ...page.features.filter(({ id }) => !shown.has(id))];
  return { ...last, features, credits, next: page.next };
}

/** For something that has just been removed. */
export function forgetResult(id) {
  if (found.value) found.set({ ...found.value, features: found.value.features.filter((each) => each.id !== id) });
}
