/** Signing in and joining. It stands in for any view that needs an account, and then opens that view. */
import { send } from "../core/api.js";
import { buttons, hint } from "../core/dom.js";
import { button } from "../core/messages.js";
import { current, go } from "../core/router.js";
import { session, signedIn } from "../core/session.js";
import { t } from "../core/text.js";
import { field, form } from "../shared/forms.js";

const FORMS = {
  signIn: { title: t("Sign in"), path: "session" },
  setup: { title: t("Create the administrator"), path: "accounts" },
  join: { title: t("Create your account"), path: "accounts" },
  reset: { title: t("Set a new password"), path: "password-reset" },
};
const REASONS = {
  alerts: t("Sign in to get alerts about places, events and your devices."),
  devices: t("Sign in to share this phone's position, and to see those that are shared with you."),
  report: t("Sign in to report an event."),
};

function draw(view, kind) {
  const { title, path } = FORMS[kind];
  const isSignIn = kind === "signIn";
  const submit = async (values) => {
    await signedIn(await send("POST", path, { ...values, link: isSignIn ? undefined : view.state.secret }), !isSignIn);
    const isOwnView = ["join", "you/sign-in"].includes(current.value);
    go(isOwnView ? "#/" : location.hash, isOwnView ? {} : history.state, { replace: true });
  };
  const password = isSignIn
    ? { autocomplete: "current-password" }
    : { autocomplete: "new-password", minLength: 8, help: t("At least 8 characters") };
  const name = { required: true, autocomplete: "username", autocapitalize: "off", spellcheck: false };
  const noAccount = session.value.open_sign_up
    ? buttons(button(t("Create an account"), () => draw(view, "join")))
    : hint(t("No account, or no password? Ask the administrator for a link."));
  const reason = REASONS[current.value.split("/")[0]];
  view.show(
    title,
    isSignIn && reason && hint(reason),
    form(
      [
        kind !== "reset" && field(t("Name"), "name", name),
        field(t("Password"), "password", { type: "password", required: true, ...password }),
      ],
      isSignIn ? t("Sign in") : t("Continue"),
      submit,
    ),
    isSignIn && noAccount,
  );
}

export default function signIn(view) {
  draw(view, view.state.kind ?? "signIn");
}
