import { get, send } from "../core/api.js";
import { buttons, element, heading, hint } from "../core/dom.js";
import { button, tell } from "../core/messages.js";
import { refresh } from "../core/router.js";
import { forgetEverything } from "../core/store.js";
import { t } from "../core/text.js";
import { field, folded, form } from "../shared/forms.js";
import { turnOffPush } from "../shared/push.js";

async function change(fields) {
  await send("PATCH", "account", fields);
  tell(t("Saved."));
  refresh();
}

function keepFor({ days }) {
  const isSure = !days || confirm(t("Positions older than {days} days are deleted now. Go on?", { days }));
  return isSure && change({ keep_days: days ? Number(days) : null });
}

export default async function account(view) {
  const { name, keep_days } = await get("account", {}, view.signal);
  const remove = async ({ typed }) => {
    if (typed.trim().toLowerCase() !== name) throw new Error(t("That is not your user name."));
    await send("DELETE", "account");
    await turnOffPush();
    await forgetEverything();
  };
  const password = (text, key, autocomplete) => field(text, key, { type: "password", required: true, autocomplete });
  view.show(
    t("Account and data"),
    heading(t("Your data")),
    hint(t("One zip file, with your profile, alerts, events, devices and tracks.")),
    buttons(button(t("Export everything"), "/api/v1/account/export", { symbol: "download" })),
    heading(t("Position history")),
    form(
      field(t("Days to keep it"), "days", {
        type: "number",
        min: 1,
        value: keep_days,
        help: t("Until you delete it, if empty"),
      }),
      t("Save"),
      keepFor,
    ),
    folded(
      t("Change the password"),
      form(
        [
          element("input", { hidden: true, autocomplete: "username", value: name }),
          password(t("Current password"), "password", "current-password"),
          password(t("New password"), "new_password", "new-password"),
        ],
        t("Change it"),
        change,
      ),
    ),
    folded(
      t("Delete the account"),
      hint(t("Your devices, positions, alerts and events go with it. This cannot be undone.")),
      form(
        field(t("Type your user name to confirm"), "typed", {
          required: true,
          autocomplete: "off",
          autocapitalize: "off",
        }),
        t("Delete for good"),
        remove,
      ),
    ),
  );
}
