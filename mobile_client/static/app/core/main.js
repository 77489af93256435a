import { startSearchBox } from "../search/box.js";
import { get, reachable } from "./api.js";
import { byId, fill } from "./dom.js";
import { goToUser, startFrame } from "./frame.js";
import { button, notice, tell } from "./messages.js";
import { atlas, locate, mayLocate } from "./position.js";
import { current, refresh, startRouter } from "./router.js";
import * as routes from "./routes.js";
import { refreshSession, session, watchUser } from "./session.js";
import { startSheet } from "./sheet.js";
import { stage } from "./stage.js";
import { departure } from "./store.js";
import { t } from "./text.js";

const RETRY_MS = 10_000;

async function loadAtlas() {
  const described = await get("map");
  if (JSON.stringify(described) !== JSON.stringify(atlas.value)) atlas.set(described);
}

/** Offline this fails, and the app runs on what it has kept. */
const catchUp = () => Promise.allSettled([refreshSession(), loadAtlas()]);

async function drawMap() {
  try {
    (await import("../map/map.js")).startMap();
  } catch {
    stage.drawn.set(false);
    fill(byId("map"), notice("map", t("The map cannot be drawn here. Search works without it.")));
  }
}

// Until the box has started, a search waits in it. The form would lead to the pages without scripts.
byId("search").onsubmit = (event) => event.preventDefault();
startFrame();
startSheet();
const wasSignedIn = Boolean(session.value.user);
const heard = catchUp();
if (!atlas.value) await heard;
startSearchBox();
const opened = startRouter(routes);
heard.then(() => wasSignedIn !== Boolean(session.value.user) && refresh());

if (departure.value.how === "revoked") {
  tell(t("You have been signed out."), button(t("Sign in"), "#/you/sign-in"));
  departure.set({ ...departure.value, how: "" });
}
if (await mayLocate()) (["", "search"].includes(current.value) ? goToUser() : locate()).catch(() => {});
// On a poor connection, the map's library would crowd out the first results.
await Promise.race([opened, new Promise((resolve) => setTimeout(resolve, 1500))]);
drawMap();
(await import("../shared/background.js")).startBackground();

let isFirstUser = true;
watchUser(() => {
  if (!isFirstUser) loadAtlas().catch(() => {}); // a member may see more regions
  isFirstUser = false;
});
addEventListener("online", catchUp);
addEventListener("offline", () => reachable.set(false));
setInterval(() => reachable.value || catchUp(), RETRY_MS);
