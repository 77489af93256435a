/** What a search can do beyond its words: filters, links and files. */
import { queryString } from "../core/api.js";
import { buttons, heading, hint } from "../core/dom.js";
import { button } from "../core/messages.js";
import { asParameters, mainRegion, origin } from "../core/position.js";
import { go, linkTo } from "../core/router.js";
import { profile } from "../core/session.js";
import { t } from "../core/text.js";
import { found } from "../search/searching.js";
import { asIso, choice, field, form, lengthField, timeField } from "../shared/forms.js";
import { copyable, serverAddress, shareLink } from "../shared/links.js";

const FILES = { geojson: "GeoJSON", gpx: "GPX", csv: "CSV", x3d: "X3D" };
const FILE_LIMIT = 100;
const GRID_DEGREES = 0.1; // enough to tell the town

export const kindChoice = (value) => {
  const kinds = {
    "": t("Anything"),
    place: t("place"),
    event: t("event"),
    address: t("address"),
    street: t("street"),
    locality: t("locality"),
  };
  return choice(t("Only"), "kind", Object.entries(kinds), value);
};

/** Saved from a blob, since the address holds the user's position and a browser keeps a download's address. */
async function download(ending, parameters) {
  const response = await fetch(`/api/v1/search.${ending}?${queryString(parameters)}`).catch(() => null);
  if (!response?.ok) throw new Error(t("The server cannot be reached. Check your connection and try again."));
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: `hereabouts.${ending}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export default function filters(view) {
  const { query, state } = view;
  let radius = Number(query.radius) || 0;
  const apply = ({ kind, source, at }) => {
    const changed = { ...query, kind, source: source.trim(), at: asIso(at), radius: Math.round(radius) || "" };
    go(linkTo("search", changed), { box: state.box }, { replace: true });
  };
  const setRadius = (metres) => {
    radius = metres;
  };
  const from = (found.value?.q === (query.q ?? "") && found.value.from) || origin();
  const exact = { ...query, bbox: state.box?.join() ?? query.bbox, ...asParameters(from), limit: FILE_LIMIT };
  const [lon, lat] = from?.map((degrees) => (Math.round(degrees / GRID_DEGREES) * GRID_DEGREES).toFixed(2)) ?? [];
  const impersonal = { ...query, radius: "", lon, lat };
  const reference = found.value?.understood?.where?.name;
  const isOwnPlace = profile.value.saved_places.some(({ name }) => name === reference);
  view.show(
    t("Filter, share and download"),
    form(
      [
        kindChoice(query.kind),
        lengthField(t("Within"), radius, setRadius),
        timeField(t("As it is at"), "at", query.at, t("Now, if empty")),
        field(t("From the source"), "source", { value: query.source, placeholder: mainRegion()?.name }),
      ],
      t("Search"),
      apply,
    ),
    heading(t("Share")),
    hint(t("These links do not hold your position. To fix the place, add “near” and its name to the search.")),
    buttons(
      button(t("Share this search"), () => shareLink(query.q, linkTo("search", query)), { symbol: "share-2" }),
      button(t("Plain page"), `/search?${queryString(impersonal)}`),
    ),
    isOwnPlace
      ? hint(t("A feed cannot know your saved places. Name a public one."))
      : copyable(t("Feed, for a feed reader"), `${serverAddress()}/api/v1/search.atom?${queryString(impersonal)}`),
    heading(t("Download the first {count}", { count: FILE_LIMIT })),
    buttons(
      Object.entries(FILES).map(([ending, name]) =>
        button(name, () => download(ending, exact), { symbol: "download" }),
      ),
    ),
  );
}
