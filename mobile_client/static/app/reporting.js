/** Reports this browser's position as one of the user's devices. */
import { get, send } from "./api.js";
import { explain, locate } from "./position.js";
import { session } from "./session.js";
import { warn } from "./sheet.js";

const MOVED_DEGREES = 0.0001; // about ten metres
const STILL_MS = 60_000; // between reports while not moving
const RETRY_MS = 10_000;
const MOST_UNSENT = 5000;

/** Fires "change". */
export const reporting = Object.assign(new EventTarget(), { on: false });

let watch = null;
let device = null;
let last = null;
let unsent = [];
let sending = false;

const stored = (name) => `${name} of ${session.user.name}`;

async function ownDevice() {
  const id = localStorage.getItem(stored("device"));
  try {
    if (id) return (await get(`devices/${id}`)).id;
  } catch (error) {
    if (error.status !== 404) throw error;
  }
  const created = await send("POST", "devices", { name: `${session.user.name}'s browser` });
  localStorage.setItem(stored("device"), created.id);
  return created.id;
}

async function flush() {
  if (sending || !unsent.length) return;
  sending = true;
  const batch = unsent.splice(0);
  try {
    await send("POST", `positions?device=${device}`, batch);
  } catch (error) {
    if (error.status < 500) {
      stopReporting();
      warn(`Your position is no longer shared. ${error.message}`);
    } else {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      if (reporting.on) unsent = [...batch, ...unsent].slice(-MOST_UNSENT);
    }
  }
  sending = false;
  flush();
}

function onPosition({ coords: { latitude: lat, longitude: lon, accuracy, speed }, timestamp: time }) {
  const still = last && Math.hypot(lat - last.lat, lon - last.lon) < MOVED_DEGREES && accuracy > last.accuracy / 2;
  if (still && time - last.time < STILL_MS) return;
  last = { lat, lon, accuracy, speed, time };
  unsent.push(last);
  flush();
}

function onError(error) {
  if (error.code !== error.PERMISSION_DENIED) return;
  stopReporting();
  warn(explain(error));
}

function setWatching(on) {
  if (watch !== null) navigator.geolocation.clearWatch(watch);
  watch = on ? navigator.geolocation.watchPosition(onPosition, onError, { enableHighAccuracy: true }) : null;
  last = null;
  unsent = [];
  reporting.on = on;
  reporting.dispatchEvent(new Event("change"));
}

/** Resolves to the device's id, once the server knows where it is. */
export async function startReporting() {
  if (reporting.on) return device;
  const [lon, lat, accuracy] = await locate();
  device = await ownDevice();
  await send("POST", `positions?device=${device}`, { lat, lon, accuracy, time: Date.now() });
  localStorage.setItem(stored("reporting"), "on");
  setWatching(true);
  return device;
}

export function stopReporting() {
  if (session.user) localStorage.removeItem(stored("reporting"));
  setWatching(false);
}

session.addEventListener("change", () => {
  setWatching(false);
  if (session.user && localStorage.getItem(stored("reporting"))) startReporting().catch((error) => warn(error.message));
});
