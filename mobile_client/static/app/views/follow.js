/** Following an area's public events by push, which needs no account. */
import { getAll, send } from "../core/api.js";
import { buttons, element, hint } from "../core/dom.js";
import { formatDistance } from "../core/format.js";
import { button, notice, tell } from "../core/messages.js";
import { go, linkTo, refresh } from "../core/router.js";
import { session } from "../core/session.js";
import { showShapes } from "../core/stage.js";
import { t } from "../core/text.js";
import { areaInLink, areaOfPlace, shapeOf } from "../shared/areas.js";
import { field, form } from "../shared/forms.js";
import { copyable, qrCode, serverAddress, shareLink, unreachableNotice } from "../shared/links.js";
import { asSubscription, follow, followed, isInstalled, obstacle, testFollowing, unfollow } from "../shared/push.js";

async function areaOf({ query, signal }) {
  const { name, area, radius } = query.place ? await areaOfPlace(query.place, signal) : areaInLink(query);
  if (!signal.aborted) showShapes([shapeOf({ area, radius })]);
  return { link: linkTo("follow", query), name, area, radius };
}

/** An app that is added to an iPhone's Home Screen from here then opens here. */
function startHereOnceInstalled(link, signal) {
  const manifest = document.querySelector("link[rel=manifest]");
  const usual = manifest.href;
  manifest.href = `${usual}?${new URLSearchParams({ start: link })}`;
  signal.addEventListener("abort", () => Object.assign(manifest, { href: usual }));
}

const outline = ({ area, radius }) => JSON.stringify([area?.coordinates, radius]);

async function subscribeAsUser(area) {
  const own = await getAll("subscriptions");
  const isThere = own.some((each) => each.kind === "event" && !each.q && outline(each) === outline(area));
  if (!isThere) await send("POST", "subscriptions", asSubscription(area));
  go("#/alerts/list", {}, { replace: true });
}

function controls(area) {
  const primary = (action) => buttons(button(t("Notify me"), action, { look: "pill.primary", symbol: "bell" }));
  const andRefresh = (action) => async () => {
    await action();
    refresh();
  };
  if (session.value.user) return primary(() => subscribeAsUser(area));
  if (followed.value.some(({ link }) => link === area.link)) {
    const test = () => testFollowing().then(() => tell(t("A test is on its way.")));
    const choices = buttons(
      button(t("Send a test"), test),
      button(
        t("Stop following"),
        andRefresh(() => unfollow(area.link)),
      ),
    );
    return notice("check", t("This phone is following it."), choices);
  }
  if (obstacle()) return notice("bell-off", obstacle());
  return [
    primary(andRefresh(() => follow(area))),
    hint(t("You need no account. The server does not learn where you are.")),
  ];
}

export default async function followView(view) {
  const isFollowed = followed.value.some(({ link }) => link === linkTo("follow", view.query));
  if (isFollowed && isInstalled() && view.state.depth === 0 && !view.again) return go("#/", {}, { replace: true });
  const area = await areaOf(view);
  if (view.signal.aborted) return;
  startHereOnceInstalled(area.link, view.signal);
  const reach = area.radius
    ? t("Get a notification for each public event and warning within {distance}.", {
        distance: formatDistance(area.radius),
      })
    : t("Get a notification for each public event and warning in this area.");
  view.show(
    t("Follow {place}", { place: area.name }),
    element("p", {}, reach),
    controls(area),
    buttons(button(t("Link and QR code"), linkTo("follow/share", view.query), { symbol: "qr-code" })),
  );
}

export async function share(view) {
  const { name, link } = await areaOf(view);
  const url = `${serverAddress()}/${link}`;
  const rename = (fields) => go(linkTo("follow/share", { ...view.query, ...fields }), {}, { replace: true });
  view.show(
    t("Follow {place}", { place: name }),
    element("p.centred", {}, t("Scan this to be notified of events and warnings here. You need no account.")),
    await qrCode(url),
    element(
      "div.unprinted",
      {},
      unreachableNotice(),
      view.query.area && form(field(t("Name"), "name", { value: view.query.name, maxLength: 100 }), t("Save"), rename),
      copyable(t("Link"), url),
      buttons(
        button(t("Share"), () => shareLink(name, link), { symbol: "share-2" }),
        button(t("Print"), () => print(), { symbol: "printer" }),
      ),
    ),
  );
}
