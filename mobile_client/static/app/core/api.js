import { store } from "./store.js";
import { t } from "./text.js";

const PATIENCE_MS = 20_000;

/** False from a call that got no answer until one that did. */
export const reachable = store(true);

/** A failure throws an Error whose message is fit to show, and whose `status` is set if the server answered. */
async function call(path, { signal, ...options }, patience = PATIENCE_MS) {
  const giveUp = new AbortController();
  const timer = patience && setTimeout(() => giveUp.abort(), patience);
  if (signal?.aborted) giveUp.abort();
  signal?.addEventListener("abort", () => giveUp.abort());
  let response, body;
  try {
    response = await fetch(`/api/v1/${path}`, { ...options, signal: giveUp.signal });
    const text = await response.text();
    // Anything but JSON comes from a proxy whose server is down, or from a Wi-Fi network's sign-in page.
    body = text || !response.ok ? JSON.parse(text) : null;
  } catch (error) {
    if (signal?.aborted) throw error;
    if (reachable.value) reachable.set(false);
    throw new Error(t("The server cannot be reached. Check your connection and try again."));
  } finally {
    clearTimeout(timer);
  }
  if (!reachable.value) reachable.set(true);
  if (response.ok) return body;
  throw Object.assign(new Error(body.detail), { status: response.status });
}

/** Leaves out what is empty. */
export const queryString = (parameters) =>
  new URLSearchParams(Object.entries(parameters).filter(([, value]) => value || value === 0)).toString();

export const get = (path, parameters = {}, signal = undefined) =>
  call(`${path}?${queryString(parameters)}`, { signal });

export const send = (method, path, body = {}) => call(path, { method, body: JSON.stringify(body) });

export const upload = (path, file) => call(path, { method: "POST", body: file }, 0);

/** The parameters of a reply's `next`, whose host may be another name of this server. */
export const parametersOf = (next) => Object.fromEntries(new URL(next).searchParams);

/** Every page of a list. */
export async function getAll(path, parameters = {}, signal = undefined) {
  const { results, next } = await get(path, parameters, signal);
  return next ? results.concat(await getAll(path, parametersOf(next), signal)) : results;
}
