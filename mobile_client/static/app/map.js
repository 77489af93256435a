import * as maplibre from "../vendor/maplibre/maplibre-gl.mjs";
import { element } from "./dom.js";
import { titleOf } from "./format.js";
import { baseStyle } from "./map-style.js";

const STREET_ZOOM = 15;
const PLACE_ZOOM = 16.5;
const LOCALITY_ZOOMS = { Country: 4, Region: 6, City: 10 };
const TOWN_ZOOM = 11.5;
const PADDING = { top: 90, bottom: 50, left: 40, right: 40 };
const ACCENT = "#0b6b5d";
const NOTHING = { type: "FeatureCollection", features: [] };
const OSM_CREDIT = '<a href="https://www.openstreetmap.org/copyright">© OpenStreetMap contributors</a>';
const WORLD_CREDIT = '<a href="https://www.geonames.org">GeoNames</a>';

export class ResultMap {
  #map;
  #styled;
  #markers = new Map();
  #me = new maplibre.Marker({ element: element("div", { className: "me", role: "img", ariaLabel: "You are here" }) });

  /** `onMoved` hears where the user has moved the map to. Throws where the browser has no WebGL. */
  constructor(container, description, centre, onMoved) {
    this.#map = new maplibre.Map({
      container,
      style: description.style ?? baseStyle(description),
      center: centre ?? [10, 30],
      zoom: centre ? STREET_ZOOM : 1,
      maxZoom: 19.5,
      dragRotate: false,
      touchPitch: false,
      attributionControl: { compact: false, customAttribution: description.style ? [] : [OSM_CREDIT, WORLD_CREDIT] },
    });
    this.#map.touchZoomRotate.disableRotation();
    this.#map.on("moveend", (event) => event.originalEvent && onMoved(this.#map.getCenter().wrap().toArray()));
    this.#map.on("render", () => container.setAttribute("aria-busy", "true"));
    this.#map.on("idle", () => container.setAttribute("aria-busy", "false"));
    this.#styled = this.#map.once("style.load").then(() => {
      this.#map.addSource("outline", { type: "geojson", data: NOTHING });
      const paint = { "line-color": ACCENT, "line-width": 3, "line-opacity": 0.8 };
      this.#map.addLayer({ id: "outline", type: "line", source: "outline", paint });
    });
  }

  showMe(position) {
    this.#me.setLngLat(position).addTo(this.#map);
  }

  goTo(center) {
    this.#map.jumpTo({ center, zoom: STREET_ZOOM });
  }

  showMarkers(features, onOpen) {
    for (const marker of this.#markers.values()) marker.remove();
    this.#markers.clear();
    // The first result is added last, to lie on top.
    for (const [index, feature] of [...features.entries()].reverse()) {
      if (!feature.geometry) continue;
      const properties = { type: "button", className: "marker", tabIndex: -1, ariaLabel: titleOf(feature.properties) };
      const button = element("button", { ...properties, onclick: () => onOpen(feature) }, String(index + 1));
      const offset = [0, feature.properties.kind === "locality" ? -24 : 0]; // clear of the town's own label
      const marker = new maplibre.Marker({ element: button, offset }).setLngLat(feature.geometry.coordinates);
      this.#markers.set(feature.id, marker.addTo(this.#map));
    }
  }

  /** Frames the best result with those about as near, so that a namesake abroad does not zoom out to the world. */
  frame(features, origin) {
    const located = features.filter((feature) => feature.geometry);
    if (!located.length) return;
    const best = located[0].properties;
    if (best.kind === "locality") return this.#centreOn(located[0]);
    const reach = Math.max(3 * best.distance, 600);
    const near = located.slice(0, 8).filter((feature) => feature.properties.distance <= reach);
    const bounds = new maplibre.LngLatBounds();
    for (const feature of near) bounds.extend(feature.geometry.coordinates);
    if (origin && best.distance < 5000) bounds.extend(origin);
    this.#map.resize().fitBounds(bounds, { padding: PADDING, maxZoom: PLACE_ZOOM, maxDuration: 1200 });
  }

  /** Null selects nothing. */
  select(feature) {
    for (const [id, marker] of this.#markers) marker.getElement().classList.toggle("selected", id === feature?.id);
    this.outline(null);
    if (feature?.geometry) this.#centreOn(feature);
  }

  /** Draws a line or an area, and backs away far enough to show all of it. */
  async outline(geometry) {
    await this.#styled;
    this.#map.getSource("outline").setData(geometry ?? NOTHING);
    const numbers = geometry?.coordinates?.flat(3) ?? [];
    if (numbers.length <= 2) return;
    const bounds = new maplibre.LngLatBounds();
    for (let index = 0; index < numbers.length; index += 2) bounds.extend(numbers.slice(index, index + 2));
    this.#map.fitBounds(bounds, { padding: PADDING, maxZoom: PLACE_ZOOM, maxDuration: 1200 });
  }

  #centreOn({ geometry, properties }) {
    const zoom = properties.kind === "locality" ? (LOCALITY_ZOOMS[properties.label] ?? TOWN_ZOOM) : PLACE_ZOOM;
    this.#map.resize().flyTo({ center: geometry.coordinates, zoom, maxDuration: 1200 });
  }
}
