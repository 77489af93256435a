/** What the map should show. Views write here and never wait for the map, which may come late or not at all. */
import { positionsIn } from "./geometry.js";
import { kept, store } from "./store.js";

const STREET_ZOOM = 16;

export const stage = {
  results: store([]),
  selected: store(null), // a feature
  highlighted: store(null), // a result's id
  shapes: store([]), // geometries
  devices: store([]),
  camera: store(null), // { points, zoom }
  onTap: store(null), // set while a shape is being drawn
  tilted: kept("tilted", false),
  // The map writes these.
  viewport: store(null), // { centre, box } of the part that the sheet leaves free
  movedByUser: store(false),
  drawn: store(null), // false where it cannot be
};

export function frame(points, zoom = STREET_ZOOM) {
  stage.movedByUser.set(false);
  if (points.length) stage.camera.set({ points, zoom });
}

export function showShapes(shapes) {
  stage.shapes.set(shapes);
  frame(shapes.flatMap(positionsIn));
}

export function clearStage({ keepResults }) {
  if (!keepResults) stage.results.set([]);
  for (const name of ["selected", "highlighted", "onTap"]) stage[name].set(null);
  for (const name of ["shapes", "devices"]) stage[name].set([]);
}
