/** The signed-in user's alerts, kept current over a websocket that catches up on what it missed. */
import { get, send } from "./api.js";
import { session, setUser } from "./session.js";

const KEPT = 100;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;
const REVOKED = 4401;

/** Fires "change", and "alert" with each new one as its `detail`. */
export const inbox = Object.assign(new EventTarget(), { alerts: [], unread: 0 });

let socket = null;
let lastId = null;
let retryTimer;

const changed = () => inbox.dispatchEvent(new Event("change"));

async function connect(wait = FIRST_RETRY_MS) {
  const retry = (ms) => {
    retryTimer = setTimeout(() => connect(Math.min(2 * ms, LONGEST_RETRY_MS)), ms);
  };
  const { user } = session;
  try {
    const { last } = await get("alerts", { limit: 1 });
    if (lastId === null) {
      const { results, unread } = await get("alerts", { after: Math.max(last - KEPT, 0) });
      if (user !== session.user) return;
      Object.assign(inbox, { alerts: results, unread });
      lastId = results.at(-1)?.id ?? last;
      changed();
    }
  } catch (error) {
    if (user !== session.user) return;
    return error.status === 401 ? setUser(null) : retry(wait);
  }
  if (user !== session.user) return;
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/alerts?after=${lastId}`);
  let opened = false;
  socket.onopen = () => {
    opened = true;
  };
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = ({ code }) => (code === REVOKED ? setUser(null) : retry(opened ? FIRST_RETRY_MS : wait));
}

function receive(alert) {
  lastId = alert.id;
  inbox.alerts = [...inbox.alerts, alert].slice(-KEPT);
  inbox.unread += alert.read ? 0 : 1;
  changed();
  inbox.dispatchEvent(new CustomEvent("alert", { detail: alert }));
}

export async function markAllRead() {
  const upTo = lastId;
  if (!inbox.unread) return;
  inbox.unread = (await send("POST", "alerts/read", { up_to: upTo })).unread;
  for (const alert of inbox.alerts) alert.read ||= alert.id <= upTo;
  changed();
}

session.addEventListener("change", () => {
  clearTimeout(retryTimer);
  if (socket) Object.assign(socket, { onclose: null, onmessage: null }).close();
  socket = lastId = null;
  Object.assign(inbox, { alerts: [], unread: 0 });
  changed();
  if (session.user) connect();
});
