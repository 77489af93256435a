/** What the app and the side panel both say about a page's suggestions. */
import { hint } from "../core/dom.js";
import { titleOf } from "../core/format.js";
import { notice } from "../core/messages.js";
import { t } from "../core/text.js";

const WORDS_SHOWN = 5;

export const reasonOf = ({ because }) => t("Related by: {words}", { words: because.join(", ") });

export function verdictOn({ features, understood: { around, about } }) {
  if (features.length)
    return t("Results: {count}. First: {name}.", { count: features.length, name: titleOf(features[0].properties) });
  return around === "page"
    ? t("Nothing related was found near {place}.", { place: about.name })
    : t("Nothing related was found nearby.");
}

export function summaryOf(found) {
  const { words, around, about, notes } = found.understood;
  const isEmpty = !found.features.length;
  return [
    words.length > 0 && hint(t("Key words: {words}", { words: words.slice(0, WORDS_SHOWN).join(", ") })),
    notes.map((note) => hint(t(note))),
    !isEmpty && around === "page" && hint(t("Distances are from {place}.", { place: about.name })),
    isEmpty && notice("search", verdictOn(found)),
  ];
}
