/** The look of the base map. The server's tiles have one layer, whose features have a `kind`. */

// Each colour is a pair: light, dark.
const LAND = ["#f3f0e9", "#1d2224"];
const WATER = ["#a9d2e4", "#14303f"];
const HALO = ["#ffffffd0", "#14181ad0"];
const TOWN = ["#33302b", "#e6e3dc"];
const BUILDING = ["#ddd5c9", "#2f3639"];
const USUAL_BUILDING_METRES = 9;
const FONT = ["Noto Sans", "Roboto", "Helvetica Neue", "Arial"];
const WORLD_MAX_ZOOM = 10;
const OWN_NAMES_ZOOM = 11; // from here on, a loaded region names its own towns
const REGION_ZOOMS = { minzoom: 8, maxzoom: 14 };

const ofKind = (...kinds) => ["in", ["get", "kind"], ["literal", kinds]];
const byZoom = (...stops) => ["interpolate", ["exponential", 1.5], ["zoom"], ...stops];

const fill = (kind, color, paint = {}) => ({
  type: "fill",
  filter: ofKind(kind),
  paint: { "fill-color": color, ...paint },
});

const line = (kind, color, width, paint = {}) => ({
  type: "line",
  filter: ofKind(kind),
  layout: { "line-join": "round", "line-cap": paint["line-dasharray"] ? "butt" : "round" },
  paint: { "line-color": color, "line-width": width, ...paint },
});

const label = (kinds, size, color, { layout, ...more } = {}) => ({
  type: "symbol",
  filter: ofKind(...kinds),
  layout: { "text-field": ["get", "name"], "text-font": FONT, "text-size": size, "text-max-width": 7, ...layout },
  paint: { "text-color": color, "text-halo-color": HALO, "text-halo-width": 1.3 },
  ...more,
});

// Kind, colour, edge colour, and width at zooms 10 and 18.
const ROADS = [
  ["lane", ["#ffffff", "#363d41"], ["#ddd7cb", "#202628"], 0.1, 7],
  ["road", ["#ffffff", "#444c51"], ["#d3ccbe", "#202628"], 0.3, 15],
  ["major_road", ["#fdeeb8", "#5f5b46"], ["#d9c584", "#24262a"], 1.2, 20],
  ["motorway", ["#f8c68c", "#7a5f3f"], ["#d59a55", "#24262a"], 1.8, 24],
];

const REGION_SHAPES = [
  fill("ground", LAND, { "fill-antialias": false }),
  fill("sea", WATER),
  fill("built_up", ["#ece7de", "#22272a"]),
  fill("industry", ["#e8e3e2", "#27282d"]),
  fill("forest", ["#c7dfb9", "#1d3326"]),
  fill("park", ["#cfe7bf", "#203929"]),
  fill("grass", ["#deebcb", "#223126"]),
  fill("sand", ["#ece5d0", "#302f27"]),
  fill("pitch", ["#bcdfc4", "#1f3d32"]),
  fill("water", WATER),
  line("stream", WATER, byZoom(13, 0.6, 18, 4)),
  line("river", WATER, byZoom(9, 0.8, 18, 12)),
  fill("paved", ["#f9f7f3", "#2b3134"]),
  line("tunnel", ["#ddd6c8", "#3a4144"], byZoom(10, 0.4, 18, 8), { "line-dasharray": [2, 1], "line-opacity": 0.6 }),
  fill("building", BUILDING, { "fill-outline-color": ["#c9bfb0", "#3c4347"] }),
  line("path", ["#c2b6a3", "#5a6062"], byZoom(14, 0.3, 18, 1.4), { "line-dasharray": [3, 2] }),
  ...ROADS.map(([kind, , edge, far, near]) => line(kind, edge, byZoom(10, far + 0.4, 18, near + 2))),
  ...ROADS.map(([kind, color, , far, near]) => line(kind, color, byZoom(10, far, 18, near))),
  line("rail", ["#a9a5ab", "#66686e"], byZoom(10, 0.4, 18, 1.6)),
];

const RAISED_BUILDINGS = {
  type: "fill-extrusion",
  filter: ofKind("building"),
  layout: { visibility: "none" },
  paint: {
    "fill-extrusion-color": ["#e6dfd4", "#465054"],
    "fill-extrusion-height": ["coalesce", ["get", "height"], USUAL_BUILDING_METRES],
    "fill-extrusion-opacity": 0.8,
  },
};

// Later labels win over earlier ones.
const REGION_LABELS = [
  label(["house_number"], 10, ["#857b6d", "#9a9a92"], { minzoom: 17 }),
  label(["shop"], 11, ["#6a5c4c", "#bdb3a3"], { minzoom: 17, layout: { "text-padding": 6 } }),
  label(["river", "stream"], 12, ["#39718c", "#7fb6d1"], { minzoom: 12, layout: { "symbol-placement": "line" } }),
  label(["lane", "road", "major_road", "motorway"], byZoom(14, 10, 18, 14), ["#55514a", "#c5c5be"], {
    minzoom: 14,
    layout: { "symbol-placement": "line" },
  }),
  label(["landmark"], 11, ["#4c6a58", "#9cc7ac"], { minzoom: 14, layout: { "text-padding": 14 } }),
  label(["district"], 12, ["#6a6480", "#b0aacb"], { maxzoom: 16, layout: { "text-transform": "uppercase" } }),
  label(["town"], 14, TOWN, { minzoom: OWN_NAMES_ZOOM, maxzoom: 15 }),
  label(["city"], 17, TOWN, { minzoom: OWN_NAMES_ZOOM, maxzoom: 14 }),
];

const WORLD_SHAPES = [
  fill("land", LAND),
  { ...line("land", ["#c5bdb0", "#4a5053"], 0.7), maxzoom: REGION_ZOOMS.minzoom + 2 },
];

function worldLabels(regions) {
  const layout = { "symbol-sort-key": ["-", 0, ["get", "population"]], "text-padding": 8 };
  const towns = label(["town"], ["step", ["get", "population"], 11, 50_000, 13, 500_000, 15], TOWN, { layout });
  const elsewhere = regions
    .filter(({ bbox: [west, , east] }) => west < east)
    .map(({ bbox: [west, south, east, north] }) => {
      const ring = [west, east, east, west, west].map((lon, corner) => [lon, corner & 2 ? north : south]);
      return ["!", ["within", { type: "Polygon", coordinates: [ring] }]];
    });
  return [
    { ...towns, maxzoom: OWN_NAMES_ZOOM },
    { ...towns, minzoom: OWN_NAMES_ZOOM, filter: ["all", towns.filter, ...elsewhere] },
    label(["country"], 12, ["#7a7085", "#aaa2b8"], {
      maxzoom: 7,
      layout: { ...layout, "text-transform": "uppercase" },
    }),
  ];
}

function painted(layer, dark) {
  const shade = ([name, value]) => [name, name.endsWith("-color") ? value[Number(dark)] : value];
  return { ...layer, paint: Object.fromEntries(Object.entries(layer.paint).map(shade)) };
}

/** MapLibre also names the tiles that it cuts out of the deepest ones, which the server does not have. */
export function isOwnTile(url) {
  const deepest = url.includes("/world/") ? WORLD_MAX_ZOOM : REGION_ZOOMS.maxzoom;
  return url.startsWith(`${location.origin}/tiles/`) && Number(url.split("/").at(-3)) <= deepest;
}

export function baseStyle({ world_tiles, regions }, dark) {
  const drawn = regions.filter((region) => region.tiles).reverse();
  const sources = {
    world: { type: "vector", tiles: [location.origin + world_tiles], maxzoom: WORLD_MAX_ZOOM },
  };
  for (const [index, { tiles, bbox }] of drawn.entries()) {
    const [west, south, east, north] = bbox;
    // Roads and ground reach a little beyond the outermost place.
    const bounds = west <= east ? { bounds: [west - 0.1, south - 0.1, east + 0.1, north + 0.1] } : {};
    sources[`region-${index}`] = { type: "vector", tiles: [location.origin + tiles], ...REGION_ZOOMS, ...bounds };
  }
  const inWorld = (layer) => ({ ...layer, source: "world" });
  const inRegions = (layer) => drawn.map((_, index) => ({ ...layer, source: `region-${index}` }));
  const layers = [
    ...WORLD_SHAPES.map(inWorld),
    ...REGION_SHAPES.flatMap(inRegions),
    ...inRegions(RAISED_BUILDINGS).map((layer, index) => ({ ...layer, id: `raised-${index}` })),
    ...worldLabels(drawn).map(inWorld),
    ...REGION_LABELS.flatMap(inRegions),
  ].map((layer, index) => ({ id: `base-${index}`, "source-layer": "map", ...layer }));
  const ocean = { id: "ocean", type: "background", paint: { "background-color": WATER } };
  return { version: 8, sources, layers: [ocean, ...layers].map((layer) => painted(layer, dark)) };
}
