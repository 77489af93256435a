/** Values that can be watched, and those that this browser keeps between visits. */

let forgotten = false;

export function store(value) {
  const changes = new EventTarget();
  return {
    get value() {
      return value;
    },
    set(next) {
      value = next;
      changes.dispatchEvent(new Event("change"));
    },
    /** Calls now, and at each change until the signal aborts. */
    watch(listener, signal) {
      if (signal?.aborted) return;
      this.onChange(listener, signal);
      listener(value);
    },
    onChange(listener, signal) {
      changes.addEventListener("change", () => listener(value), { signal });
    },
  };
}

/** Storage may be full, or blocked by the user. The app then works on without it. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function kept(name, fallback) {
  const read = () => stored((storage) => JSON.parse(storage.getItem(name))) ?? fallback;
  const values = store(read());
  values.onChange((value) => forgotten || stored((storage) => storage.setItem(name, JSON.stringify(value))));
  // Other tabs follow, or they would write their older value back.
  addEventListener("storage", ({ key }) => key === name && values.set(read()));
  return values;
}

/** When the last user left, and how: "revoked", or "offline" while the server has yet to be told. */
export const departure = kept("departure", { time: 0, how: "" });

/** Starts afresh, with nothing of the last user's in storage or in memory. */
export async function forgetEverything(how = "") {
  forgotten = true;
  stored((storage) => {
    storage.clear();
    storage.setItem("departure", JSON.stringify({ time: Date.now(), how }));
  });
  for (const name of ["tiles", "shared"]) await globalThis.caches?.delete(name);
  const worker = await navigator.serviceWorker?.getRegistration();
  for (const notification of (await worker?.getNotifications?.()) ?? []) notification.close();
  navigator.clearAppBadge?.().catch(() => {});
  restart();
}

function restart() {
  forgotten = true;
  history.replaceState(null, "", "/");
  location.reload();
}

addEventListener("storage", ({ key }) => key === null && !forgotten && restart());
