/** Results, devices and the user, as elements on the map. */
import { Marker } from "../../vendor/maplibre/maplibre-gl.mjs";
import { element, icon } from "../core/dom.js";
import { titleOf } from "../core/format.js";
import { me } from "../core/position.js";
import { current, go, linkTo } from "../core/router.js";
import { frame, stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { symbolOf } from "../search/kinds.js";

const CLUSTER_PIXELS = 32;
const CLOSEST_ZOOM = 19;

/** The best result leads each cluster. The selected one stands alone. */
function clusters(map, results, selected) {
  const found = [];
  for (const [index, feature] of results.entries()) {
    if (!feature.geometry || feature.id === selected?.id) continue;
    const pixel = map.project(feature.geometry.coordinates);
    const near = found.find((cluster) => cluster.pixel.dist(pixel) < CLUSTER_PIXELS);
    if (near) near.members.push(feature);
    else found.push({ pixel, rank: index + 1, members: [feature] });
  }
  return found;
}

/** The list is the keyboard's and the screen reader's way to the same results. */
function pin(look, title, onclick, ...children) {
  const click = (event) => {
    event.stopPropagation();
    onclick();
  };
  return element(`div.${look}`, { title, onclick: click, "aria-hidden": true }, children);
}

function resultPin(map, { rank, members }) {
  const [first, ...others] = members;
  const open = () => go(linkTo(`place/${first.id}`), {}, { replace: current.value.startsWith("place/") });
  const spread = () =>
    frame(
      members.map(({ geometry }) => geometry.coordinates),
      CLOSEST_ZOOM,
    );
  const canSpread = others.length > 0 && map.getZoom() < CLOSEST_ZOOM - 0.5;
  const more = others.length > 0 && element("span.more", {}, `+${others.length}`);
  const look = more ? "marker.cluster" : "marker";
  return pin(look, titleOf(first.properties), canSpread ? spread : open, element("span.rank", {}, String(rank)), more);
}

function showResults(map) {
  let shown = [];
  const highlight = () => {
    for (const { marker, ids } of shown)
      marker.getElement().classList.toggle("highlighted", ids.includes(stage.highlighted.value));
  };
  const place = (node, { geometry, properties }, ids, options) => {
    const offset = [0, properties?.kind === "locality" ? -24 : 0]; // clear of the town's own label
    const marker = new Marker({ element: node, offset, ...options }).setLngLat(geometry.coordinates).addTo(map);
    shown.push({ marker, ids });
  };
  const draw = () => {
    for (const { marker } of shown) marker.remove();
    shown = [];
    const selected = stage.selected.value;
    for (const cluster of clusters(map, stage.results.value, selected).reverse()) {
      place(
        resultPin(map, cluster),
        cluster.members[0],
        cluster.members.map(({ id }) => id),
      );
    }
    if (selected?.geometry) {
      const symbol = icon(selected.properties ? symbolOf(selected.properties) : "map-pin");
      place(
        pin("marker.selected", "", () => {}, symbol),
        selected,
        [],
      );
    }
    highlight();
  };
  stage.results.watch(draw);
  stage.selected.onChange(draw);
  stage.highlighted.onChange(highlight);
  for (const type of ["zoomend", "pitchend"]) map.on(type, draw);
}

function showDevices(map) {
  const markers = new Map();
  stage.devices.watch((devices) => {
    const located = devices.filter(({ position }) => position);
    for (const [id, marker] of markers) {
      if (!located.some((device) => device.id === id) && markers.delete(id)) marker.remove();
    }
    for (const { id, name, position } of located) {
      const label = () => pin("device-marker", name, () => go(linkTo(`devices/${id}`)), element("span", {}, name));
      if (!markers.has(id))
        markers.set(id, new Marker({ element: label(), anchor: "bottom" }).setLngLat(position).addTo(map));
      markers.get(id).setLngLat(position);
    }
  });
}

function showUser(map) {
  const dot = new Marker({ element: element("div.me", { role: "img", "aria-label": t("You are here") }) });
  let isShown = false;
  me.watch((fix) => {
    if (fix) dot.setLngLat(fix.point);
    else dot.remove();
    if (fix && !isShown) dot.addTo(map);
    isShown = Boolean(fix);
  });
}

export function showMarkers(map) {
  showUser(map);
  showResults(map);
  showDevices(map);
}
