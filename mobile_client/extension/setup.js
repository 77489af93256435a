/** The settings: the server, the user's place, and the sites that they have allowed. */
import { heading, hint } from "../static/app/core/dom.js";
import { roundButton, tell } from "../static/app/core/messages.js";
import { list, row } from "../static/app/core/rows.js";
import { display, t } from "../static/app/core/text.js";
import { field, form } from "../static/app/shared/forms.js";
import { call } from "./server.js";
import { hostOf, requestAccess, revoke, save, siteOf } from "./settings.js";

/** A saved place of the profile by its name, or else whatever a search finds first. */
async function placeCalled(typed, account, { saved_places = [] }) {
  const saved = saved_places.find(({ name }) => name.toLowerCase() === typed.toLowerCase());
  if (saved) return { typed, name: saved.name, lon: saved.lon, lat: saved.lat };
  const { features } = await call(account, `search?${new URLSearchParams({ q: typed, limit: 5, local: true })}`);
  const found = features.find(({ geometry }) => geometry);
  if (!found) throw new Error(t("“{name}” was not found. Try a town or an address.", { name: typed }));
  const [lon, lat] = found.geometry.coordinates;
  return { typed, name: found.properties.name || typed, address: found.properties.address, lon, lat };
}

export function setupForm({ server, token, place }) {
  const submit = async (given) => {
    const { origin } = new URL(given.server);
    const account = { server: origin, token: given.token.trim() };
    if (!(await requestAccess(siteOf(origin)))) throw new Error(t("The browser did not allow it."));
    const profile = await call(account, account.token ? "profile" : "map"); // either shows that the server is there
    const typed = given.place.trim();
    const found = typed ? await placeCalled(typed, account, profile) : null;
    if (account.token) display.set({ units: profile.units, language: profile.language });
    await save({ ...account, place: found });
    const name = [found?.name, found?.address].filter(Boolean).join(", ");
    tell(found ? t("Saved. Your place is {name}.", { name }) : t("Saved."));
  };
  const fields = [
    field(t("Server"), "server", { type: "url", required: true, pattern: "https?://.+", value: server }),
    field(t("Token"), "token", {
      type: "password",
      autocomplete: "off",
      pattern: "[ -~]*",
      value: token,
      help: t("Optional. With one, your profile shapes the suggestions."),
    }),
    field(t("Your place"), "place", {
      maxLength: 300,
      value: place?.typed ?? "",
      help: t("Optional. A town, an address, coordinates or one of your saved places."),
    }),
  ];
  return form(fields, t("Save"), submit);
}

export function siteList(sites) {
  const siteRow = (site) =>
    row({
      title: site,
      controls: roundButton("trash-2", t("Revoke {name}", { name: hostOf(site) }), () => revoke(site)),
    });
  return [heading(t("Allowed sites")), list(t("Allowed sites"), sites.map(siteRow)) || hint(t("None yet."))];
}
