/** Saved places. */
import { isInBox } from "../core/geometry.js";
import { atlas } from "../core/position.js";
import { changeSavedPlaces, profile } from "../core/session.js";

const OFFLINE_ZOOMS = [12, 13, 14];

export const savedAs = (id) => profile.value.saved_places.find(({ resource }) => resource === id);

/** The service worker keeps what is fetched, so the map around a saved place is there offline. */
function fetchTilesAround([lon, lat]) {
  const [x, y] = [(lon + 180) / 360, (1 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / Math.PI) / 2];
  for (const { tiles, bbox } of atlas.value?.style ? [] : (atlas.value?.regions ?? [])) {
    for (const z of tiles && isInBox([lon, lat], bbox) ? OFFLINE_ZOOMS : []) {
      fetch(tiles.replace("{z}/{x}/{y}", [z, Math.floor(x * 2 ** z), Math.floor(y * 2 ** z)].join("/"))).catch(
        () => {},
      );
    }
  }
}

export const isSame = (one, other) => one.name === other.name && one.lat === other.lat && one.lon === other.lon;

/** A spot is known by its name, so saving "Home" again moves it. */
export async function savePlace(name, [lon, lat], resource) {
  const isReplaced = (place) => (resource ? place.resource === resource : !place.resource && place.name === name);
  const added = { name: name.slice(0, 100), lon, lat, resource };
  await changeSavedPlaces((places) => [...places.filter((place) => !isReplaced(place)), added]);
  fetchTilesAround([lon, lat]);
}

export const unsavePlace = (place) => changeSavedPlaces((places) => places.filter((each) => !isSame(each, place)));
