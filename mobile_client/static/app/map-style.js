/** The look of the base map. The server's tiles have one layer, whose features have a `kind`. */

const LAND = "#f3f0e9";
const WATER = "#a9d2e4";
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
  paint: { "text-color": color, "text-halo-color": "#ffffffd0", "text-halo-width": 1.3 },
  ...more,
});

// Kind, colour, edge colour, and width at zooms 10 and 18.
const ROADS = [
  ["lane", "#ffffff", "#ddd7cb", 0.1, 7],
  ["road", "#ffffff", "#d3ccbe", 0.3, 15],
  ["major_road", "#fdeeb8", "#d9c584", 1.2, 20],
  ["motorway", "#f8c68c", "#d59a55", 1.8, 24],
];

const REGION_SHAPES = [
  fill("ground", LAND, { "fill-antialias": false }),
  fill("sea", WATER),
  fill("built_up", "#ece7de"),
  fill("industry", "#e8e3e2"),
  fill("forest", "#c7dfb9"),
  fill("park", "#cfe7bf"),
  fill("grass", "#deebcb"),
  fill("sand", "#ece5d0"),
  fill("pitch", "#bcdfc4"),
  fill("water", WATER),
  line("stream", WATER, byZoom(13, 0.6, 18, 4)),
  line("river", WATER, byZoom(9, 0.8, 18, 12)),
  fill("paved", "#f9f7f3"),
  line("tunnel", "#ddd6c8", byZoom(10, 0.4, 18, 8), { "line-dasharray": [2, 1], "line-opacity": 0.6 }),
  fill("building", "#ddd5c9", { "fill-outline-color": "#c9bfb0" }),
  line("path", "#c2b6a3", byZoom(14, 0.3, 18, 1.4), { "line-dasharray": [3, 2] }),
  ...ROADS.map(([kind, , edge, far, near]) => line(kind, edge, byZoom(10, far + 0.4, 18, near + 2))),
  ...ROADS.map(([kind, color, , far, near]) => line(kind, color, byZoom(10, far, 18, near))),
  line("rail", "#a9a5ab", byZoom(10, 0.4, 18, 1.6)),
];

// Later labels win over earlier ones.
const REGION_LABELS = [
  label(["house_number"], 10, "#857b6d", { minzoom: 17 }),
  label(["shop"], 11, "#6a5c4c", { minzoom: 17, layout: { "text-padding": 6 } }),
  label(["river", "stream"], 12, "#39718c", { minzoom: 12, layout: { "symbol-placement": "line" } }),
  label(["lane", "road", "major_road", "motorway"], byZoom(14, 10, 18, 14), "#55514a", {
    minzoom: 14,
    layout: { "symbol-placement": "line" },
  }),
  label(["landmark"], 11, "#4c6a58", { minzoom: 14, layout: { "text-padding": 14 } }),
  label(["district"], 12, "#6a6480", { maxzoom: 16, layout: { "text-transform": "uppercase" } }),
  label(["town"], 14, "#33302b", { minzoom: OWN_NAMES_ZOOM, maxzoom: 15 }),
  label(["city"], 17, "#33302b", { minzoom: OWN_NAMES_ZOOM, maxzoom: 14 }),
];

const WORLD_SHAPES = [fill("land", LAND), { ...line("land", "#c5bdb0", 0.7), maxzoom: REGION_ZOOMS.minzoom + 2 }];

function worldLabels(regions) {
  const layout = { "symbol-sort-key": ["-", 0, ["get", "population"]], "text-padding": 8 };
  const towns = label(["town"], ["step", ["get", "population"], 11, 50_000, 13, 500_000, 15], "#33302b", { layout });
  const elsewhere = regions
    .filter(({ bbox: [west, , east] }) => west < east)
    .map(({ bbox: [west, south, east, north] }) => {
      const ring = [west, east, east, west, west].map((lon, corner) => [lon, corner & 2 ? north : south]);
      return ["!", ["within", { type: "Polygon", coordinates: [ring] }]];
    });
  return [
    { ...towns, maxzoom: OWN_NAMES_ZOOM },
    { ...towns, minzoom: OWN_NAMES_ZOOM, filter: ["all", towns.filter, ...elsewhere] },
    label(["country"], 12, "#7a7085", { maxzoom: 7, layout: { ...layout, "text-transform": "uppercase" } }),
  ];
}

export function baseStyle({ world_tiles, regions }) {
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
    ...worldLabels(drawn).map(inWorld),
    ...REGION_LABELS.flatMap(inRegions),
  ].map((layer, index) => ({ id: `base-${index}`, "source-layer": "map", ...layer }));
  const ocean = { id: "ocean", type: "background", paint: { "background-color": WATER } };
  return { version: 8, sources, layers: [ocean, ...layers] };
}
