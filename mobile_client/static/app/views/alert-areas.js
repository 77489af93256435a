/** The part of an alert's form that holds its areas. */
import { buttons, element, fill, hint } from "../core/dom.js";
import { pointAt } from "../core/geometry.js";
import { button, roundButton } from "../core/messages.js";
import { showShapes, stage } from "../core/stage.js";
import { t } from "../core/text.js";
import { drawing, middleOfMap, shapeOf } from "../shared/areas.js";
import { field, fileButton, lengthField } from "../shared/forms.js";

const MOST_LISTED = 20;
const NEW_CIRCLE_METRES = 200;

function areasIn(text) {
  try {
    const content = JSON.parse(text);
    return (content.features ?? [content]).map((feature) => {
      const area = feature.geometry ?? feature;
      const radius = area.type.includes("Polygon") ? 0 : NEW_CIRCLE_METRES;
      return {
        area: { type: area.type, coordinates: [...area.coordinates] },
        radius,
        name: String(feature.properties?.name ?? ""),
      };
    });
  } catch {
    throw new Error(t("This is not a GeoJSON file of points, lines or polygons."));
  }
}

/** Changes `areas` in place. */
export function areasEditor(areas) {
  const node = element("div");
  const paint = () => stage.shapes.set(areas.map(shapeOf));
  const add = (...added) => {
    areas.push(...added);
    draw();
    showShapes(areas.map(shapeOf));
  };
  const remove = (start, count) => {
    areas.splice(start, count);
    draw();
  };
  const areaFields = (area, index) => {
    const rename = ({ target }) => Object.assign(area, { name: target.value });
    const isPoint = area.area.type === "Point";
    const widen = (radius) => {
      area.radius = radius;
      paint();
    };
    return element(
      "div.side-by-side",
      {},
      areas.length > 1 && field(t("Name"), "", { value: area.name, maxLength: 100, oninput: rename }),
      lengthField(isPoint ? t("Radius") : t("Margin"), area.radius, widen, isPoint && { required: true, min: 1 }),
      roundButton("trash-2", t("Remove this area"), () => remove(index, 1)),
    );
  };
  const startDrawing = () => {
    let drawn = null;
    const controls = drawing((polygon) => {
      drawn = polygon;
    });
    const done = () => (drawn ? add({ area: drawn, radius: 0 }) : draw());
    fill(node, controls, buttons(button(t("Done"), done, { symbol: "check" })));
  };
  const draw = () => {
    stage.onTap.set(null);
    paint();
    const tooMany = [
      hint(t("Areas: {count}", { count: areas.length })),
      buttons(button(t("Remove them all"), () => remove(0, areas.length))),
    ];
    fill(
      node,
      areas.length > MOST_LISTED ? tooMany : areas.map(areaFields),
      buttons(
        button(
          t("Add a circle here"),
          () => middleOfMap() && add({ area: pointAt(middleOfMap()), radius: NEW_CIRCLE_METRES }),
        ),
        button(t("Draw an area"), startDrawing),
        fileButton(t("Add from GeoJSON"), ".geojson,.json", async (file) => add(...areasIn(await file.text()))),
      ),
    );
  };
  add();
  return node;
}

/** As the API takes them: one area may go without a name. */
export function asFields(areas) {
  if (areas.length === 1 && !areas[0].name) return { area: areas[0].area, radius: areas[0].radius };
  const named = areas.map((area, index) => ({ ...area, name: area.name || t("Area {number}", { number: index + 1 }) }));
  return { areas: named.length ? named : null, radius: null };
}
