import { getAll, send } from "../core/api.js";
import { heading, hint } from "../core/dom.js";
import { dotted, formatTime } from "../core/format.js";
import { notice, roundButton } from "../core/messages.js";
import { refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { refreshSession } from "../core/session.js";
import { t } from "../core/text.js";
import { choice, field, form } from "../shared/forms.js";
import { copyable } from "../shared/links.js";

const KINDS = {
  api: t("Acts as you"),
  forwarder: t("Only reports, for a Traccar server"),
  session: t("Signed in"),
  device: t("Only reports, for one device"),
};

function tokenRow({ id, kind, name, created }) {
  const revoke = async () => {
    if (!confirm(t("Whatever uses “{name}” will stop working. Revoke it?", { name }))) return;
    await send("DELETE", `tokens/${id}`);
    await refreshSession(); // it may have been this browser's
    refresh();
  };
  return row({
    symbol: kind === "session" ? "globe" : "key-round",
    title: name,
    details: [dotted(KINDS[kind], formatTime(created))],
    controls: roundButton("trash-2", t("Revoke {name}", { name }), revoke),
  });
}

export default async function tokens(view, secret = null) {
  const all = await getAll("tokens", {}, view.signal);
  const create = async (fields) => tokens(view, (await send("POST", "tokens", fields)).token);
  const kinds = ["api", "forwarder"].map((kind) => [kind, KINDS[kind]]);
  view.show(
    t("Tokens and browsers"),
    list(t("Tokens and browsers"), all.map(tokenRow)),
    heading(t("A new token")),
    secret
      ? notice("key-round", t("Copy it now. It is not shown again."), copyable(t("Token"), secret))
      : hint(t("For your own programs.")),
    form(
      [field(t("Name"), "name", { required: true, maxLength: 100 }), choice(t("What it may do"), "kind", kinds, "api")],
      t("Create"),
      create,
    ),
  );
}
