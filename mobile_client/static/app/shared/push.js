/** This browser's push subscription. It serves the signed-in user, or else the areas that are followed. */
import { get, send } from "../core/api.js";
import { session } from "../core/session.js";
import { kept } from "../core/store.js";
import { t } from "../core/text.js";

/** The id of the user's channel to this browser. */
export const pushChannel = kept("push channel", null);
/** Without an account: `{ link, name, area, radius }` for each. */
export const followed = kept("followed", []);

export const isApple =
  /iPhone|iPad/.test(navigator.userAgent) || (/Mac/.test(navigator.userAgent) && navigator.maxTouchPoints > 1);
export const isInstalled = () => navigator.standalone || matchMedia("(display-mode: standalone)").matches;

/** Why push cannot be turned on here, and what to do about it. */
export function obstacle() {
  if (!isSecureContext) return t("Notifications need HTTPS. Ask whoever runs this server for its https:// address.");
  if (isApple && !isInstalled()) {
    return t(
      "On an iPhone, first tap Share, then “Add to Home Screen”. Open Hereabouts from there, and come back here.",
    );
  }
  if (!("PushManager" in window)) return t("This browser has no push notifications. Try Firefox, Chrome or Safari.");
  if (Notification.permission !== "denied") return null;
  return t("Notifications are blocked for this site. Allow them in the browser's settings, and try again.");
}

const existing = async () => (await navigator.serviceWorker?.getRegistration())?.pushManager?.getSubscription();

const bytesOf = (key) => Uint8Array.from(atob(key.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));

async function subscribe() {
  const applicationServerKey = bytesOf((await get("push-key")).key);
  const { pushManager } = await navigator.serviceWorker.ready;
  const old = await pushManager.getSubscription();
  const oldKey = old && new Uint8Array(old.options.applicationServerKey);
  if (old && oldKey.join() !== applicationServerKey.join()) await old.unsubscribe();
  try {
    const { endpoint, keys } = (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })).toJSON();
    return { url: endpoint, keys };
  } catch {
    throw new Error(t("The browser's push service did not answer. Check that it is allowed to run, and try again."));
  }
}

/** Call it straight from a tap, or Safari refuses. */
async function askLeave() {
  if (obstacle()) throw new Error(obstacle());
  if ((await Notification.requestPermission()) === "granted") return;
  throw new Error(obstacle() ?? t("Notifications were not allowed. Try again, and choose Allow."));
}

const register = async () =>
  pushChannel.set((await send("POST", "channels", { type: "push", ...(await subscribe()) })).id);

export async function turnOnPush() {
  await askLeave();
  await register();
}

/** The browser's end goes first. The server drops a channel that has none, should it not be reached now. */
export async function turnOffPush() {
  const channel = pushChannel.value;
  await (await existing())?.unsubscribe();
  pushChannel.set(null);
  if (channel) await send("DELETE", `channels/${channel}`).catch(() => {});
}

async function upload(areas, test = false) {
  await send("PUT", "following", { ...(await subscribe()), areas: areas.map(({ link, ...area }) => area), test });
  followed.set(areas);
}

export const asSubscription = ({ name, area, radius }) => ({ on: "match", kind: "event", name, area, radius });

export async function follow(area) {
  await askLeave();
  await upload([...followed.value.filter(({ link }) => link !== area.link), area]);
}

export const unfollow = (link) => upload(followed.value.filter((area) => area.link !== link));

export const testFollowing = () => upload(followed.value, true);

/** Browsers change a subscription without telling, so it is sent at each launch. Signing in takes the areas along. */
export async function renewPush() {
  if (globalThis.Notification?.permission !== "granted") return pushChannel.set(null);
  if (!session.value.user) return followed.value.length && upload(followed.value);
  if (pushChannel.value || followed.value.length) await register();
  for (const area of followed.value) {
    await send("POST", "subscriptions", asSubscription(area));
    followed.set(followed.value.slice(1));
  }
}
