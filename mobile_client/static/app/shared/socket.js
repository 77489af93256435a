import { reachable } from "../core/api.js";
import { refreshSession } from "../core/session.js";

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30_000;

/** Keeps a websocket open until the signal aborts. `path` is asked each time, so that it can say where to resume. */
export function listen(path, onMessage, signal) {
  let socket, timer;
  let wait = FIRST_RETRY_MS;

  const close = () => {
    clearTimeout(timer);
    if (socket) Object.assign(socket, { onopen: null, onclose: null, onmessage: null }).close();
  };
  const open = () => {
    close();
    socket = new WebSocket(location.origin.replace("http", "ws") + path());
    socket.onopen = () => {
      wait = FIRST_RETRY_MS;
      if (!reachable.value) reachable.set(true);
    };
    socket.onmessage = ({ data }) => onMessage(JSON.parse(data));
    socket.onclose = () => {
      refreshSession().catch(() => {}); // the session may have been ended elsewhere
      timer = setTimeout(open, wait);
      wait = Math.min(2 * wait, LONGEST_RETRY_MS);
    };
  };

  // A socket that has slept, or changed networks, may be dead without saying so.
  addEventListener("online", open, { signal });
  document.addEventListener("visibilitychange", () => document.hidden || open(), { signal });
  signal?.addEventListener("abort", close);
  if (!signal?.aborted) open();
}
