import { get, send } from "../core/api.js";
import { buttons, element, heading, hint } from "../core/dom.js";
import { formatAge } from "../core/format.js";
import { button, notice, roundButton } from "../core/messages.js";
import { go } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { session } from "../core/session.js";
import { t } from "../core/text.js";
import { symbolOf } from "../search/kinds.js";
import { alertTabs } from "../shared/alert-tabs.js";
import { dangerous } from "../shared/forms.js";
import { inbox, linkOf, loadInbox, mark } from "../shared/inbox.js";
import { followed } from "../shared/push.js";

const PAGE = 100;

function withoutAccount(view) {
  const rows = followed.value.map(({ name, link }) => row({ symbol: "bell", title: name, open: link }));
  view.show(
    t("Alerts"),
    rows.length > 0 && [heading(t("Areas that this phone follows")), list(t("Areas that this phone follows"), rows)],
    notice(
      "bell",
      t("Sign in to get alerts about places, events and your devices."),
      button(t("Sign in"), "#/alerts/list", { look: "pill.primary" }),
    ),
    hint(t("Without an account, you can follow a town's events: search for it, and tap “Follow events here”.")),
  );
}

function alertRow(alert, setRead) {
  const { title, text, time, read, resource } = alert;
  const open = () => {
    if (!read) setRead(alert, true).catch(() => {}); // offline, it stays unread
    go(linkOf(alert));
  };
  return row({
    className: read ? "" : "unread",
    symbol: resource ? symbolOf(resource.properties) : "smartphone",
    title: [title, !read && element("span.unseen", {}, `, ${t("unread")}`)],
    details: [text, formatAge(time)],
    open,
    controls: roundButton(read ? "mail" : "check", read ? t("Mark as unread") : t("Mark as read"), () =>
      setRead(alert, !read),
    ),
  });
}

export default function inboxView(view) {
  if (!session.value.user) return withoutAccount(view);
  let older = [];
  let mayHaveOlder = true;
  const setRead = (alert, read) => {
    older = older.map((each) => (each.id === alert.id ? { ...each, read } : each));
    return mark({ ids: [alert.id] }, read);
  };
  const readAll = () => {
    older = older.map((each) => ({ ...each, read: true }));
    return mark({ up_to: inbox.value.last });
  };
  const empty = async () => {
    await send("DELETE", "alerts");
    older = [];
    inbox.set({ ...inbox.value, alerts: [], unread: 0 });
  };
  const draw = () => {
    const { alerts: newest, unread } = inbox.value;
    const alerts = [...older, ...newest];
    const showOlder = async () => {
      const before = alerts[0].id;
      const { results } = await get("alerts", { after: Math.max(before - 1 - PAGE, 0), limit: PAGE });
      const added = results.filter(({ id }) => id < before);
      [older, mayHaveOlder] = [[...added, ...older], added.length > 0];
      draw();
    };
    view.show(
      t("Alerts"),
      alertTabs(),
      unread > 0 && buttons(button(t("Mark all as read"), readAll, { symbol: "check" })),
      list(t("Inbox"), alerts.map((alert) => alertRow(alert, setRead)).reverse()),
      alerts.length
        ? buttons(
            mayHaveOlder && newest.length >= PAGE && alerts[0].id > 1 && button(t("Show older"), showOlder),
            dangerous(t("Empty the inbox"), t("Delete all alerts in the inbox?"), empty),
          )
        : notice(
            "inbox",
            t("Nothing has come yet. Search for something, and tap “Alert me”."),
            button(t("Search"), "#/"),
          ),
    );
  };
  inbox.watch(draw, view.signal);
  loadInbox().catch(() => {}); // for what was read on another phone. Offline, what was kept shows.
}
