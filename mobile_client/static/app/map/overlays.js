/** Areas, tracks and the 3D view, as layers over whichever style is loaded. */
import { isDark } from "../core/frame.js";
import { circleAround } from "../core/geometry.js";
import { stage } from "../core/stage.js";

const PILLAR_PIXELS = { radius: 7, lowest: 25, tallest: 150 };
const SEVERITY_COLOURS = { minor: "#d4a900", moderate: "#e8790c", severe: "#d92d20", extreme: "#a21caf" };
const METRES_A_PIXEL_AT_ZOOM_0 = 78_272;

const collection = (features) => ({ type: "FeatureCollection", features });
const feature = (geometry, properties = {}) => ({ type: "Feature", geometry, properties });
const ofType = (type) => ["==", ["geometry-type"], type];

/** They keep their size on the screen, so that they can be compared at any zoom. */
function pillars(map) {
  const results = stage.tilted.value ? stage.results.value : [];
  return results.flatMap(({ geometry }, rank) => {
    if (!geometry) return [];
    const { coordinates } = geometry;
    const pixel = (METRES_A_PIXEL_AT_ZOOM_0 * Math.cos((coordinates[1] * Math.PI) / 180)) / 2 ** map.getZoom();
    const { radius, lowest, tallest } = PILLAR_PIXELS;
    const height = pixel * (tallest - ((tallest - lowest) * rank) / results.length);
    return feature(circleAround(coordinates, radius * pixel, 12), { height, rank });
  });
}

const areas = () =>
  stage.results.value.flatMap(({ properties: { outline, severity, cancelled } }) =>
    outline && !cancelled ? feature(outline, { severity: severity ?? "" }) : [],
  );

function addLayers(map) {
  const [accent, first] = isDark.value ? ["#5fd4c0", "#ff9a62"] : ["#0b6b5d", "#c2410c"];
  for (const name of ["areas", "shapes", "pillars"]) map.addSource(name, { type: "geojson", data: collection([]) });
  const add = (source, type, paint, more) => map.addLayer({ id: `${source}-${type}`, source, type, paint, ...more });
  const bySeverity = ["match", ["get", "severity"], ...Object.entries(SEVERITY_COLOURS).flat(), accent];
  add("areas", "fill", { "fill-color": bySeverity, "fill-opacity": 0.18 }, { filter: ofType("Polygon") });
  add("areas", "line", { "line-color": bySeverity, "line-width": 2 });
  add("shapes", "fill", { "fill-color": accent, "fill-opacity": 0.14 }, { filter: ofType("Polygon") });
  add(
    "shapes",
    "line",
    { "line-color": accent, "line-width": 3 },
    { layout: { "line-join": "round", "line-cap": "round" } },
  );
  const dot = { "circle-color": accent, "circle-radius": 5, "circle-stroke-width": 2, "circle-stroke-color": "#fff" };
  add("shapes", "circle", dot, { filter: ofType("Point") });
  add("pillars", "fill-extrusion", {
    "fill-extrusion-color": ["step", ["get", "rank"], first, 1, accent],
    "fill-extrusion-height": ["get", "height"],
  });
}

export function showOverlays(map) {
  const drawShapes = () =>
    map.getSource("shapes")?.setData(collection(stage.shapes.value.map((shape) => feature(shape))));
  const drawPillars = () => map.getSource("pillars")?.setData(collection(pillars(map)));
  const drawAreas = () => map.getSource("areas")?.setData(collection(areas()));
  const raiseBuildings = () => {
    for (const id of map.getLayersOrder().filter((name) => name.startsWith("raised-"))) {
      map.setLayoutProperty(id, "visibility", stage.tilted.value ? "visible" : "none");
    }
  };
  map.on("style.load", () => {
    addLayers(map);
    for (const draw of [drawAreas, drawShapes, drawPillars, raiseBuildings]) draw();
  });
  map.on("zoomend", drawPillars);
  stage.shapes.onChange(drawShapes);
  for (const draw of [drawAreas, drawPillars]) stage.results.onChange(draw);
  stage.tilted.onChange(() => {
    if (map.getSource("pillars")) raiseBuildings();
    drawPillars();
  });
}
