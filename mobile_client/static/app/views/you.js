/** The menu of the user's own things, and how the app looks. */
import { send } from "../core/api.js";
import { buttons, element, heading, hint } from "../core/dom.js";
import { installOffer } from "../core/frame.js";
import { attempt, button } from "../core/messages.js";
import { refresh } from "../core/router.js";
import { list, row } from "../core/rows.js";
import { saveProfile, session, setDisplay } from "../core/session.js";
import { forgetEverything } from "../core/store.js";
import { display, languages, t } from "../core/text.js";
import { choice } from "../shared/forms.js";
import { isApple, isInstalled, turnOffPush } from "../shared/push.js";
import { flush, setReporting } from "../shared/reporting.js";

/** Without a connection it still clears this phone, and the server is told at the next contact. */
async function signOut() {
  setReporting({ on: false });
  await flush();
  await turnOffPush();
  const isTold = await send("DELETE", "session").then(
    () => true,
    () => false,
  );
  await forgetEverything(isTold ? "" : "offline");
}

function looks() {
  const setting = (text, name, options, save) =>
    choice(text, name, options, display.value[name], {
      onchange: attempt(({ target }) => save({ [name]: target.value })),
    });
  const ownName = (code) => [code, new Intl.DisplayNames(code, { type: "language" }).of(code)];
  return element(
    "div.form",
    {},
    setting(
      t("Theme"),
      "theme",
      [
        ["", t("As the phone's")],
        ["light", t("Light")],
        ["dark", t("Dark")],
      ],
      setDisplay,
    ),
    setting(
      t("Units"),
      "units",
      [
        ["metric", t("Metres and kilometres")],
        ["imperial", t("Feet and miles")],
      ],
      saveProfile,
    ),
    setting(t("Language"), "language", [["", t("As the phone's")], ...languages.map(ownName)], saveProfile),
  );
}

function installing() {
  if (isInstalled()) return null;
  const install = async () => {
    await installOffer.value.prompt();
    installOffer.set(null);
    refresh();
  };
  if (installOffer.value) return buttons(button(t("Add to the home screen"), install, { symbol: "download" }));
  return hint(
    isApple
      ? t("To keep this app, tap Share, then “Add to Home Screen”.")
      : t("To keep this app, choose “Install” or “Add to Home screen” in the browser's menu."),
  );
}

export default function you(view) {
  const { user } = session.value;
  const item = (symbol, title, open) => row({ symbol, title, open });
  view.show(
    user?.name ?? t("You"),
    list(t("You"), [
      !user && item("log-in", t("Sign in"), "#/you/sign-in"),
      item("star", t("Saved places"), "#/you/places"),
      user && item("heart", t("Profile"), "#/you/profile"),
      item("rss", t("Add a feed, page or place"), "#/you/submissions"),
      item("newspaper", t("Find the places in a text"), "#/you/geoparse"),
      item("link", t("Related to a page"), "#/related"),
      item("download", t("Browser side panel"), "#/you/panel"),
      user && item("key-round", t("Tokens and browsers"), "#/you/tokens"),
      user && item("shield", t("Account and data"), "#/you/account"),
      user?.admin && item("users", t("People"), "#/you/users"),
      user?.admin && item("map", t("Sources"), "/admin/"),
      user && item("log-out", t("Sign out"), signOut),
    ]),
    heading(t("This app")),
    looks(),
    installing(),
    buttons(button(t("Plain page"), "/search"), button("API", "/api/v1/docs")),
  );
}
