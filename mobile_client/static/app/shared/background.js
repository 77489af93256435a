/** What goes on behind every view. None of it is needed for the first results. */
import { byId, element, fill } from "../core/dom.js";
import { button, tell } from "../core/messages.js";
import { go } from "../core/router.js";
import { watchUser } from "../core/session.js";
import { t } from "../core/text.js";
import { inbox, startInbox } from "./inbox.js";
import { renewPush } from "./push.js";
import { reporting, resumeReporting } from "./reporting.js";

const LARGEST_COUNT = 99;

async function keepUpToDate() {
  const workers = navigator.serviceWorker;
  const registration = await workers.register("/sw.js");
  const offer = () => {
    if (!registration.waiting || !workers.controller) return;
    const update = () => {
      workers.oncontrollerchange = () => location.reload();
      return registration.waiting ? registration.waiting.postMessage("take over") : location.reload();
    };
    tell(t("A new version is ready."), button(t("Update"), update), { lasting: true });
  };
  const follow = () => registration.installing?.addEventListener("statechange", offer);
  registration.onupdatefound = follow;
  follow();
  offer();
  // An app on a home screen may go for weeks without a page load.
  document.addEventListener("visibilitychange", () => document.hidden || registration.update().then(offer, () => {}));
  workers.onmessage = ({ data }) => go(data.open);
}

function showUnread({ unread }) {
  const count = unread > LARGEST_COUNT ? `${LARGEST_COUNT}+` : String(unread);
  fill(byId("unread"), unread > 0 && [count, element("span.unseen", {}, ` ${t("unread")}`)]);
  navigator.setAppBadge?.(unread).catch(() => {});
}

export function startBackground() {
  if (navigator.serviceWorker) keepUpToDate().catch(() => {}); // refused under a certificate that is not trusted
  const sharing = button(t("Sharing your position"), "#/devices", { look: "pill.sharing", symbol: "radio" });
  byId("map-notes").append(sharing);
  reporting.watch(({ on }) => {
    sharing.hidden = !on;
  });
  inbox.watch(showUnread);
  watchUser((user) => {
    renewPush().catch(() => {}); // the next launch tries again
    if (!user) return;
    startInbox();
    resumeReporting();
  });
}
