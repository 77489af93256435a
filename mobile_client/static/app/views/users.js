/** What an administrator does to accounts. */
import { getAll, send } from "../core/api.js";
import { buttons, element, fill } from "../core/dom.js";
import { button, notice } from "../core/messages.js";
import { refresh } from "../core/router.js";
import { refreshSession } from "../core/session.js";
import { t } from "../core/text.js";
import { dangerous, folded, toggle } from "../shared/forms.js";
import { copyable, qrCode, serverAddress, unreachableNotice } from "../shared/links.js";

/** A button that makes a link, and shows it below. */
function linkMaker(title, path, text) {
  const shown = element("div");
  const make = async () => {
    const url = `${serverAddress()}/${new URL((await send("POST", path)).url).hash}`;
    fill(shown, notice("link", text, copyable(t("Link"), url)), unreachableNotice(), await qrCode(url));
  };
  return [buttons(button(title, make, { symbol: "link" })), shown];
}

function person({ name, admin, official }) {
  const path = `users/${encodeURIComponent(name)}`;
  const setRole = (role) => (isOn) => send("PATCH", path, { [role]: isOn }).then(refreshSession);
  const remove = () => send("DELETE", path).then(refreshSession).then(refresh);
  return folded(
    name,
    toggle(t("Administrator"), admin, setRole("admin")),
    toggle(t("Official publisher"), official, setRole("official")),
    linkMaker(t("Let them set a new password"), `${path}/reset-link`, t("This link works once, for a day.")),
    buttons(dangerous(t("Delete the account"), t("Delete {name}, with all that they have stored?", { name }), remove)),
  );
}

export default async function users(view) {
  const all = await getAll("users", {}, view.signal);
  view.show(
    t("People"),
    linkMaker(t("Invite someone"), "invitations", t("This link works once, for seven days.")),
    all.map(person),
  );
}
