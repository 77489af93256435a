/** When a member's search finds little, the server may crawl for more. What it finds joins the list. */
import { get, queryString, send } from "../core/api.js";
import { byId, element } from "../core/dom.js";
import { t } from "../core/text.js";
import { listen } from "../shared/socket.js";

const LONGEST_MS = 300_000;
const GATHERING_MS = 200;
const EVERY_NODE = 999; // which repeats a search without asking them again

export async function crawlForMore(parameters, signal, show) {
  const asked = queryString(parameters);
  const { id, state } = await send("POST", `crawls?${asked}`).catch(() => ({}));
  if (state !== "crawling" || signal.aborted) return;
  const note = element("span.pill", { role: "status" }, t("Looking for more on the web…"));
  const listening = new AbortController();
  const stop = () => {
    listening.abort();
    note.remove();
  };
  let timer;
  const searchAgain = async () => {
    const page = await get("search", { ...parameters, heard: EVERY_NODE }, signal).catch(() => null);
    if (page && !signal.aborted) show({ ...page, call: "search" });
  };
  const take = (message) => {
    clearTimeout(timer);
    timer = setTimeout(searchAgain, GATHERING_MS);
    if (message.state === "done") stop();
  };
  byId("map-notes").append(note);
  signal.addEventListener("abort", stop);
  setTimeout(stop, LONGEST_MS);
  listen(() => `/ws/crawls/${id}?${asked}`, take, listening.signal);
}
