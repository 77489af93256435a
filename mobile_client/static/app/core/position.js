/** Where the user is, and where searches start from. */
import { isInBox } from "./geometry.js";
import { kept, store } from "./store.js";
import { t } from "./text.js";

const REGION_MARGIN_DEGREES = 0.05; // from this near, a region's places are still of use
const PATIENCE_MS = 30_000;

/** `{ point, accuracy, speed, time }`, once it is known. */
export const me = store(null);
export const denied = store(false);
/** The server's description of its map. */
export const atlas = kept("atlas", null);
/** Where the user has taken the map, if that is away from themselves. */
export const lookingAt = store(null);

/** Until there is a position, the app is where it was left. */
export const lastLookedAt = kept("looked at", null);
const leftAt = lastLookedAt.value;

let watch = null;
let locating = null;

function explain({ code }) {
  if (!isSecureContext) return t("Browsers give a position only over HTTPS. Move the map to where you are.");
  if (code === 1) return t("Location is off for this site. Allow it in the browser's settings, or move the map.");
  return t("Your position is not available just now. Try again, or move the map to where you are.");
}

function take({ coords, timestamp }) {
  const { longitude, latitude, accuracy, speed } = coords;
  if (denied.value) denied.set(false);
  me.set({ point: [longitude, latitude], accuracy, speed, time: timestamp });
}

function fail(error) {
  if (error.code !== 1) return;
  me.set(null);
  denied.set(true);
}

/** A watch that is started anew gives a fix at once, where asking beside a running one waits for a move. */
function restartWatch(resolve, reject) {
  const timer = setTimeout(() => reject(new Error(explain({}))), PATIENCE_MS);
  const taken = (position) => {
    clearTimeout(timer);
    take(position);
    resolve(me.value);
  };
  const failed = (error) => {
    fail(error);
    reject(new Error(explain(error)));
  };
  if (watch !== null) navigator.geolocation.clearWatch(watch);
  watch = navigator.geolocation.watchPosition(taken, failed, { enableHighAccuracy: true });
}

/** Asks for leave if need be, and from then on keeps `me` current. */
export function locate() {
  locating ??= new Promise(restartWatch).finally(() => {
    locating = null;
  });
  return locating;
}

/** Whether `locate` would answer without asking the user. */
export async function mayLocate() {
  const permission = await navigator.permissions?.query({ name: "geolocation" }).catch(() => null);
  return permission?.state === "granted";
}

export const regions = () => atlas.value?.regions ?? [];
export const mainRegion = () => regions().find((region) => region.demo) ?? regions()[0];

/** In a community nobody is, as another node may know wherever they are. */
export const isOutsideRegions = () =>
  Boolean(me.value && regions().length && !atlas.value.community) &&
  !regions().some(({ bbox }) => isInBox(me.value.point, bbox, REGION_MARGIN_DEGREES));

export const startsFromUser = () => Boolean(me.value) && !lookingAt.value && !isOutsideRegions();

export function origin() {
  if (startsFromUser()) return me.value.point;
  return lookingAt.value ?? (me.value ? mainRegion()?.centre : (leftAt ?? regions()[0]?.centre)) ?? null;
}

export const asParameters = (point) => (point ? { lon: point[0].toFixed(6), lat: point[1].toFixed(6) } : {});
