/** Who is signed in, and their profile. Without an account, saved places stay in this browser. */
import { get, send } from "./api.js";
import { departure, forgetEverything, kept } from "./store.js";
import { chooseLanguage, display, language } from "./text.js";

export const session = kept("session", { user: null, open_sign_up: false, required: false, address: null });
export const profile = kept("profile", { saved_places: [] });

/** Calls now, and whenever another user signs in. */
export function watchUser(listener) {
  let name;
  session.watch(({ user }) => {
    if (name === (user?.name ?? null)) return;
    name = user?.name ?? null;
    listener(user);
  });
}

export function setDisplay(changes) {
  display.set({ ...display.value, ...changes });
  if (chooseLanguage() !== language) location.reload();
}

function takeProfile(fields) {
  profile.set(fields);
  setDisplay({ units: fields.units, language: fields.language });
}

export async function saveProfile(changes) {
  if (session.value.user) return takeProfile(await send("PATCH", "profile", changes));
  const { saved_places = profile.value.saved_places, ...looks } = changes;
  profile.set({ saved_places });
  setDisplay(looks);
}

/** `change` is given the newest list, so that what was saved on another phone stays. */
export async function changeSavedPlaces(change) {
  const { saved_places } = session.value.user ? await get("profile") : profile.value;
  await saveProfile({ saved_places: change(saved_places) });
}

export async function refreshSession() {
  if (departure.value.how === "offline") {
    await send("DELETE", "session");
    departure.set({ ...departure.value, how: "" });
  }
  const now = await get("session");
  const before = session.value.user;
  if (before && before.name !== now.user?.name) return forgetEverything("revoked");
  session.set(now);
  if (now.user) takeProfile(await get("profile"));
}

/** What was saved and chosen before signing in joins the account. */
export async function signedIn(user, byLink) {
  departure.set({ ...departure.value, how: "" });
  if (session.value.user && session.value.user.name !== user.name) return forgetEverything();
  const local = session.value.user ? [] : profile.value.saved_places;
  const { saved_places, units, language: chosen } = await get("profile");
  const isNew = byLink && units === "metric" && !chosen && !saved_places.length;
  const added = local.filter((place) => !saved_places.some(({ name }) => name === place.name));
  const looks = isNew ? { units: display.value.units, language: display.value.language } : {};
  const fields = await send("PATCH", "profile", { saved_places: [...saved_places, ...added].slice(0, 200), ...looks });
  session.set(await get("session"));
  takeProfile(fields);
}
