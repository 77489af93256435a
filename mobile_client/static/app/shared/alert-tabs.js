import { element } from "../core/dom.js";
import { button, notice } from "../core/messages.js";
import { current, linkTo } from "../core/router.js";
import { t } from "../core/text.js";
import { pushChannel } from "./push.js";

export function alertTabs() {
  const tabs = { alerts: t("Inbox"), "alerts/list": t("My alerts"), "alerts/delivery": t("Delivery") };
  const link = ([path, text]) => element("a", { href: linkTo(path), "aria-current": path === current.value }, text);
  return element("nav.segments", { "aria-label": t("Alerts") }, Object.entries(tabs).map(link));
}

export const pushReminder = () =>
  !pushChannel.value &&
  notice(
    "bell-off",
    t("Alerts reach this phone only while the app is open."),
    button(t("Set up notifications"), "#/alerts/delivery"),
  );
