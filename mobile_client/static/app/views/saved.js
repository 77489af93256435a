import { hint } from "../core/dom.js";
import { formatDistance } from "../core/format.js";
import { distanceBetween } from "../core/geometry.js";
import { notice, roundButton } from "../core/messages.js";
import { me } from "../core/position.js";
import { list, row } from "../core/rows.js";
import { changeSavedPlaces, profile, session } from "../core/session.js";
import { t } from "../core/text.js";
import { linkToSaved } from "../search/home.js";
import { isSame, unsavePlace } from "../shared/saving.js";

function savedRow(place) {
  const rename = () => {
    const name = prompt(t("Name"), place.name)?.trim().slice(0, 100);
    return (
      name && changeSavedPlaces((places) => places.map((each) => (isSame(each, place) ? { ...each, name } : each)))
    );
  };
  const remove = () => confirm(t("Remove {name}?", place)) && unsavePlace(place);
  return row({
    symbol: "star",
    title: place.name,
    details: [me.value && formatDistance(distanceBetween(me.value.point, [place.lon, place.lat]))],
    open: linkToSaved(place),
    controls: [
      roundButton("pencil", t("Rename {name}", place), rename),
      roundButton("trash-2", t("Remove {name}", place), remove),
    ],
  });
}

export default function saved(view) {
  const use = session.value.user
    ? t("Search from any of them by its name, as in “parking near home”.")
    : t("They are kept in this browser. Sign in to have them everywhere, and to search “near home”.");
  const draw = ({ saved_places }) =>
    view.show(
      t("Saved places"),
      list(t("Saved places"), saved_places.map(savedRow)) ||
        notice("star", t("Nothing is saved. Tap “Save” on a place, or press and hold the map.")),
      hint(use),
    );
  profile.watch(draw, view.signal);
}
