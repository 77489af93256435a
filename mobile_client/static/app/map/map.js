/** Draws what `stage` holds. */
import * as maplibre from "../../vendor/maplibre/maplibre-gl.mjs";
import { byId, element } from "../core/dom.js";
import { isDark } from "../core/frame.js";
import { isInBox, wrapped } from "../core/geometry.js";
import { atlas, lastLookedAt, lookingAt, me, origin } from "../core/position.js";
import { go } from "../core/router.js";
import { coveredPixels } from "../core/sheet.js";
import { stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { onLongPress } from "./long-press.js";
import { showMarkers } from "./markers.js";
import { showOverlays } from "./overlays.js";
import { baseStyle, isOwnTile } from "./style.js";

const STYLESHEETS = ["/static/vendor/maplibre/maplibre-gl.css", "/static/app/styles/map.css"];
const CREDITS = [
  '<a href="https://www.openstreetmap.org/copyright">© OpenStreetMap contributors</a>',
  '<a href="https://www.geonames.org">GeoNames</a>',
];
const NO_ATLAS = { world_tiles: "/tiles/world/{z}/{x}/{y}", regions: [] };
const TILT_DEGREES = 58;
const TOWN_ZOOM = 11;
const BUILDINGS_ZOOM = 14.8;
const STREET_ZOOM = 15;
const MARGIN_PIXELS = 44;

const styleNow = () => atlas.value?.style ?? baseStyle(atlas.value ?? NO_ATLAS, isDark.value);
const pitchNow = () => (stage.tilted.value ? TILT_DEGREES : 0);

function viewportOf(map) {
  const [width, height] = [byId("map").clientWidth, byId("map").clientHeight - coveredPixels()];
  const corners = [0, 1, 2, 3].map((corner) => map.unproject([corner & 1 ? width : 0, corner & 2 ? height : 0]));
  const [lons, lats] = [corners.map(({ lng }) => lng), corners.map(({ lat }) => lat)];
  const [west, east] = [Math.min(...lons), Math.max(...lons)];
  const [left, right] = east - west >= 360 ? [-180, 180] : [wrapped(west), wrapped(east)];
  const centre = map
    .unproject([width / 2, height / 2])
    .wrap()
    .toArray();
  return { centre, box: [left, Math.min(...lats), right, Math.max(...lats)] };
}

function moveTo(map, { points, zoom }, animate) {
  const [start] = points[0];
  const bounds = new maplibre.LngLatBounds();
  for (const [lon, lat] of points) bounds.extend([start + wrapped(lon - start), lat]); // the short way round
  const margin = Math.min(MARGIN_PIXELS, (byId("map").clientHeight - coveredPixels()) / 5);
  const padding = { top: 2 * margin, left: margin, right: 1.5 * margin, bottom: coveredPixels() + margin };
  map.fitBounds(bounds, {
    padding,
    maxZoom: zoom,
    maxDuration: 1200,
    pitch: pitchNow(),
    bearing: map.getBearing(),
    animate,
  });
}

function followUser(map) {
  let isByUser = false;
  const note = (event) => {
    isByUser ||= Boolean(event.originalEvent);
  };
  for (const type of ["movestart", "wheel", "moveend"]) map.on(type, note);
  map.on("moveend", () => {
    const viewport = viewportOf(map);
    stage.viewport.set(viewport);
    if (map.getZoom() > TOWN_ZOOM) lastLookedAt.set(viewport.centre);
    if (!isByUser) return;
    isByUser = false;
    lookingAt.set(me.value && isInBox(me.value.point, viewport.box) ? null : viewport.centre);
    stage.movedByUser.set(true);
  });
  byId("sheet").addEventListener("transitionend", () => stage.viewport.set(viewportOf(map)));
  map.on("click", ({ lngLat }) => stage.onTap.value?.(lngLat.toArray()));
  onLongPress(map, (point) => stage.onTap.value || go("#/spot", { point }));
}

function followTilt(map) {
  stage.tilted.watch((tilted) => {
    for (const handler of [map.dragRotate, map.touchPitch]) handler[tilted ? "enable" : "disable"]();
    for (const handler of [map.touchZoomRotate, map.keyboard]) handler[tilted ? "enableRotation" : "disableRotation"]();
  });
  stage.tilted.onChange((tilted) => {
    const isOverTown = tilted && map.getZoom() > TOWN_ZOOM; // then come near enough for buildings to be drawn
    const zoom = Math.max(map.getZoom(), isOverTown ? BUILDINGS_ZOOM : 0);
    map.easeTo({
      pitch: pitchNow(),
      bearing: 0,
      zoom,
      center: stage.viewport.value.centre,
      offset: [0, -coveredPixels() / 2],
    });
  });
}

/** On a first visit the map is drawn before the service worker is there to keep its tiles. */
function tileKeeper() {
  const workers = navigator.serviceWorker;
  const missed = new Set();
  workers?.addEventListener("controllerchange", () => {
    for (const url of missed) fetch(url).catch(() => {});
    missed.clear();
  });
  return (url) => {
    if (workers && !workers.controller && isOwnTile(url)) missed.add(url);
    return { url };
  };
}

/** Throws where the browser has no WebGL. */
export function startMap() {
  const container = byId("map");
  document.head.append(...STYLESHEETS.map((href) => element("link", { rel: "stylesheet", href })));
  const map = new maplibre.Map({
    container,
    style: styleNow(),
    center: [10, 30],
    zoom: 1,
    maxZoom: 19.5,
    attributionControl: false,
    transformRequest: tileKeeper(),
    locale: { "Map.Title": t("Map. Arrow keys move it, and plus and minus zoom.") },
  });
  const customAttribution = atlas.value?.style ? [] : CREDITS;
  map.addControl(new maplibre.AttributionControl({ compact: false, customAttribution }), "bottom-left");
  map.on("render", () => container.setAttribute("aria-busy", "true"));
  map.on("idle", () => container.setAttribute("aria-busy", "false"));
  map.on("error", () => {}); // offline, each missing tile is one
  for (const cause of [atlas, isDark]) cause.onChange(() => map.setStyle(styleNow(), { diff: false }));

  followUser(map);
  followTilt(map);
  showOverlays(map);
  showMarkers(map);
  const first = stage.camera.value ?? (origin() && { points: [origin()], zoom: STREET_ZOOM });
  if (first) moveTo(map, first, false);
  stage.viewport.set(viewportOf(map));
  stage.camera.onChange((camera) => moveTo(map, camera, true));
  stage.drawn.set(true);
}
