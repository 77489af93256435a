/** Reports this browser's position as one of the user's devices. */
import { getAll, reachable, send } from "../core/api.js";
import { formatAge } from "../core/format.js";
import { distanceBetween } from "../core/geometry.js";
import { warn } from "../core/messages.js";
import { denied, locate, me } from "../core/position.js";
import { kept } from "../core/store.js";
import { t } from "../core/text.js";

const MOVED_METRES = 15;
const STILL_MS = 300_000; // between reports while not moving
const TICK_MS = 15_000;
const MOST_UNSENT = 5000;
const [MODEL] = navigator.userAgent.match(/iPhone|iPad|Android/) ?? ["Browser"];

export const reporting = kept("reporting", { on: false, device: null, keepAwake: false });
export const unsent = kept("unsent", []);
const lastFix = kept("last fix", null);

let sending = null;
let wakeLock = null;

export const setReporting = (changes) => reporting.set({ ...reporting.value, ...changes });

/** After signing out and in, the alerts that watch this phone still name its earlier device. */
async function ownDevice() {
  const { device } = reporting.value;
  const all = await getAll("devices").catch((error) => (device ? [{ id: device }] : Promise.reject(error)));
  if (all.some(({ id }) => id === device)) return device; // offline, the queue takes its positions
  const alike = all.filter(({ position }) => position?.browser === MODEL);
  const [likeliest] = alike.sort((one, other) => new Date(other.last_heard) - new Date(one.last_heard));
  const question = likeliest && { name: likeliest.name, age: formatAge(likeliest.last_heard) };
  if (question && confirm(t("Is this “{name}”, last heard {age}? Its alerts and shares then go on.", question))) {
    return likeliest.id;
  }
  const isTaken = all.some(({ name }) => name === MODEL);
  return (await send("POST", "devices", { name: isTaken ? `${MODEL} ${all.length + 1}` : MODEL })).id;
}

async function sendQueue() {
  while (unsent.value.length) {
    const batch = unsent.value;
    try {
      await send("POST", `positions?device=${reporting.value.device}`, batch);
    } catch (error) {
      if (error.status !== 404) return;
      setReporting({ on: false, device: null });
      warn(t("This phone's device was deleted, so its position is no longer shared."));
    }
    const sent = new Set(batch.map(({ time }) => time));
    unsent.set(unsent.value.filter(({ time }) => !sent.has(time)));
  }
}

export async function flush() {
  sending ??= sendQueue().finally(() => {
    sending = null;
  });
  await sending;
}

/** A fix that may be only the last one's error is not news. */
function isNews(fix) {
  const last = lastFix.value;
  if (!last || fix.time - last.time >= STILL_MS) return true;
  const isSharper = last.accuracy > MOVED_METRES && fix.accuracy < last.accuracy / 2;
  return isSharper || distanceBetween(fix.point, last.point) > Math.max(MOVED_METRES, fix.accuracy);
}

function take(fix) {
  if (!fix || document.hidden || !reporting.value.on || !isNews(fix)) return;
  lastFix.set(fix);
  const { point, accuracy, speed, time } = fix;
  unsent.set(
    [...unsent.value, { lon: point[0], lat: point[1], accuracy, speed, time, browser: MODEL }].slice(-MOST_UNSENT),
  );
  flush();
}

/** The browser lets go of the lock whenever the page is hidden. */
async function holdScreen() {
  const { on, keepAwake } = reporting.value;
  const held = wakeLock;
  wakeLock = on && keepAwake && !document.hidden ? navigator.wakeLock?.request("screen").catch(() => null) : null;
  (await held)?.release();
}

/** Resolves to the device's id, once the server has been told where it is. */
export async function startReporting() {
  const fix = await locate();
  setReporting({ on: true, device: await ownDevice() });
  lastFix.set(null);
  take(fix);
  await flush();
  return reporting.value.device;
}

export function resumeReporting() {
  me.watch(take);
  denied.onChange((isDenied) => {
    if (!isDenied || !reporting.value.on) return;
    setReporting({ on: false });
    warn(t("Location was turned off, so your position is no longer shared."));
  });
  reachable.onChange((isUp) => isUp && flush());
  addEventListener("online", flush);
  reporting.watch(holdScreen);
  document.addEventListener("visibilitychange", holdScreen);
  const tick = () => {
    // A phone that lies still is told of no fixes, and must not seem to have gone silent.
    if (reporting.value.on && Date.now() - (lastFix.value?.time ?? 0) > STILL_MS) locate().catch(() => {});
    flush();
  };
  setInterval(tick, TICK_MS);
  tick();
}
