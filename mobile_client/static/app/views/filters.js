/** What a search can do beyond its words: filters, links and files. */
import { queryString } from "../core/api.js";
import { buttons, element, heading, hint } from "../core/dom.js";
import { formatDuration } from "../core/format.js";
import { button } from "../core/messages.js";
import { asParameters, mainRegion, origin } from "../core/position.js";
import { go, linkTo } from "../core/router.js";
import { profile } from "../core/session.js";
import { t } from "../core/text.js";
import { found } from "../search/searching.js";
import { NEWS, TABS } from "../search/tabs.js";
import { asIso, check, choice, field, folded, form, lengthField, timeField } from "../shared/forms.js";
import { copyable, serverAddress, shareLink } from "../shared/links.js";

const FILES = { geojson: "GeoJSON", gpx: "GPX", csv: "CSV", x3d: "X3D" };
const FILE_LIMIT = 100;
const GRID_DEGREES = 0.1; // enough to tell the town

export const kindChoice = (value) => {
  const kinds = {
    ...Object.fromEntries(TABS),
    place: t("place"),
    feed: t("feed"),
    address: t("address"),
    street: t("street"),
    locality: t("locality"),
  };
  return choice(t("Only"), "kind", Object.entries(kinds), value);
};

function feedFilters(query) {
  const code = (text, name, placeholder) =>
    field(text, name, { value: query[name], placeholder, pattern: "[A-Za-z]{2}", autocapitalize: "off" });
  const types = {
    "": t("Anything"),
    news: t("news"),
    blog: t("blog"),
    classifieds: t("classifieds"),
    warnings: t("warnings"),
    events: t("events"),
  };
  const ages = [["", t("Anything")], ...[1, 7, 30].map((days) => [String(days), formatDuration(days * 86_400)])];
  const podcasts = [
    ["", t("Anything")],
    ["true", t("podcasts")],
    ["false", t("no podcasts")],
  ];
  const node = folded(
    t("News and feeds"),
    element("div.side-by-side", {}, code(t("Language"), "language", "it"), code(t("Country"), "country", "IT")),
    choice(t("Type of feed"), "feed_type", Object.entries(types), query.feed_type),
    choice(t("No older than"), "fresh", ages, query.fresh),
    choice(t("Podcasts"), "podcast", podcasts, query.podcast),
    check(t("one from each site"), "group", Boolean(query.group), "site"),
  );
  return Object.assign(node, { open: query.kind === NEWS });
}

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
  const apply = ({ source, at, group = "", ...rest }) => {
    const changed = {
      ...query,
      ...rest,
      group,
      source: source.trim(),
      at: asIso(at),
      radius: Math.round(radius) || "",
    };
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
        feedFilters(query),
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
