import { get, send } from "./api.js";
import { element } from "./dom.js";
import { attempt, button, closeView, openPanel } from "./sheet.js";

/** Fires "change" when someone signs in or out. */
export const session = Object.assign(new EventTarget(), { user: null, openSignUp: false, required: false });

const FORMS = {
  signIn: { title: "Sign in", path: "session", password: "current-password" },
  setup: { title: "Create the administrator", path: "accounts", password: "new-password" },
  join: { title: "Create your account", path: "accounts", password: "new-password" },
  reset: { title: "Set a new password", path: "password-reset", password: "new-password", nameless: true },
};

export function setUser(user) {
  session.user = user;
  session.dispatchEvent(new Event("change"));
}

const field = (text, properties) => element("label", {}, text, element("input", { required: true, ...properties }));

export function askToSignIn(then = closeView, kind = "signIn", link = undefined) {
  const { title, path, password, nameless } = FORMS[kind];
  const submit = attempt(async ({ target }) => {
    setUser(await send("POST", path, { ...Object.fromEntries(new FormData(target)), link }));
    then();
  });
  const form = element(
    "form",
    { onsubmit: submit },
    !nameless && field("Name", { name: "name", autocomplete: "username", autocapitalize: "off", spellcheck: false }),
    field("Password", { name: "password", type: "password", autocomplete: password }),
    element("button", { className: "pill primary" }, kind === "signIn" ? "Sign in" : "Continue"),
  );
  const noAccount = session.openSignUp
    ? button("Create an account", () => askToSignIn(then, "join"))
    : element("p", { className: "facts" }, "No account, or no password? Ask the administrator for a link.");
  openPanel(title, [form, kind === "signIn" && noAccount]);
}

export async function signOut() {
  await send("DELETE", "session");
  setUser(null);
  closeView();
}

function followLink() {
  const [, kind, secret] = location.hash.match(/^#(setup|join|reset)=(\w+)$/) ?? [];
  if (!kind) return false;
  history.replaceState(null, "", location.pathname); // keeps the secret out of the browser's history
  askToSignIn(closeView, kind, secret);
  return true;
}

export async function startSession() {
  const { user, open_sign_up, required } = await get("session");
  Object.assign(session, { openSignUp: open_sign_up, required });
  setUser(user);
  window.addEventListener("hashchange", followLink);
  if (!followLink() && required && !user) askToSignIn();
}
