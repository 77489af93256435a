/** The signed-in user's alerts, kept current over a websocket that catches up on what it missed. */
import { get, reachable, send } from "../core/api.js";
import { button, tell } from "../core/messages.js";
import { current, linkTo } from "../core/router.js";
import { kept } from "../core/store.js";
import { t } from "../core/text.js";
import { listen } from "./socket.js";

const KEPT = 100;

/** `alerts` are the newest ones, oldest first. `last` is null until the server has been heard. */
export const inbox = kept("inbox", { alerts: [], unread: 0, last: null });

export function linkOf({ resource, device, time }) {
  if (resource) return linkTo(`place/${resource.id}`);
  return device ? linkTo(`devices/${device}/track`, { at: time }) : linkTo("alerts");
}

export async function loadInbox() {
  const { last } = await get("alerts", { limit: 1 });
  const page = await get("alerts", { after: Math.max(last - KEPT, 0) });
  const newest = page.results.at(-1)?.id ?? last;
  const meanwhile = inbox.value.alerts.filter(({ id }) => id > newest && inbox.value.arrived > Date.now() - 60_000);
  const alerts = [...page.results, ...meanwhile];
  inbox.set({ alerts, unread: page.unread + meanwhile.length, last: meanwhile.at(-1)?.id ?? newest });
}

function receive(alert) {
  const { alerts, unread, last } = inbox.value;
  if (alert.id > last) {
    const arrived = Date.now();
    inbox.set({ alerts: [...alerts, alert].slice(-KEPT), unread: unread + !alert.read, last: alert.id, arrived });
  }
  if (!alert.read && current.value !== "alerts") tell(alert.title, button(t("Show"), linkOf(alert)));
}

/** `which` is `{ ids }` or `{ up_to }`. */
export async function mark(which, read = true) {
  const { unread } = await send("POST", "alerts/read", { ...which, read });
  const isMeant = ({ id }) => which.ids?.includes(id) ?? id <= which.up_to;
  const alerts = inbox.value.alerts.map((alert) => (isMeant(alert) ? { ...alert, read } : alert));
  inbox.set({ ...inbox.value, alerts, unread });
}

export async function startInbox() {
  try {
    await loadInbox();
  } catch {
    const retried = new AbortController();
    const retry = () => {
      retried.abort();
      startInbox();
    };
    return reachable.onChange((isUp) => isUp && retry(), retried.signal);
  }
  listen(() => `/ws/alerts?after=${inbox.value.last}`, receive);
}
