import { element } from "../core/dom.js";
import { inMiles, METRES_A_FOOT } from "../core/format.js";
import { attempt, button } from "../core/messages.js";
import { t } from "../core/text.js";

const labelled = (text, control, help) =>
  element("label.field", {}, element("span", {}, text), control, help && element("small", {}, help));

export const field = (text, name, { help, tag = "input", ...properties } = {}) =>
  labelled(text, element(tag, { name, ...properties }), help);

/** `options` maps each value to its text. A chosen value that is not among them stays as it is. */
export function choice(text, name, options, value = "", { help, ...properties } = {}) {
  const all = new Map(options);
  if (!all.has(value)) all.set(value, value);
  const items = [...all].map(([each, title]) => element("option", { value: each, selected: each === value }, title));
  return labelled(text, element("select", { name, ...properties }, items), help);
}

export const check = (text, name, checked, value = "on") =>
  element("label.check", {}, element("input", { type: "checkbox", name, checked, value }), text);

export const group = (title, ...children) => element("fieldset", {}, element("legend", {}, title), children);

/** It springs back if `change` fails. */
export function switchFor(label, checked, change) {
  const flip = async ({ target }) => {
    const wanted = target.checked;
    try {
      await change(wanted);
    } catch (error) {
      target.checked = !wanted;
      throw error;
    }
  };
  return element("input.switch", {
    type: "checkbox",
    role: "switch",
    checked,
    "aria-label": label,
    onchange: attempt(flip),
  });
}

export const toggle = (text, checked, change) =>
  element("label.toggle", {}, element("span", {}, text), switchFor(null, checked, change));

/** `submit` is given the values by name, and the FormData for those that repeat. */
export function form(children, text, submit) {
  const onsubmit = attempt(({ target }) => submit(Object.fromEntries(new FormData(target)), new FormData(target)));
  return element("form.form", { onsubmit }, children, element("button.pill.primary", {}, text));
}

export const folded = (title, ...children) => element("details", {}, element("summary", {}, title), children);

export const dangerous = (text, question, action) =>
  button(text, () => confirm(question) && action(), { look: "pill.danger", symbol: "trash-2" });

export function fileButton(text, accept, take) {
  const chosen = async ({ target }) => {
    const [file] = target.files;
    try {
      if (file) await take(file);
    } finally {
      target.value = "";
    }
  };
  return element(
    "label.pill.file",
    {},
    text,
    element("input.unseen", { type: "file", accept, onchange: attempt(chosen) }),
  );
}

/** In the user's units. `onChange` is given metres. */
export function lengthField(text, metres, onChange, properties = {}) {
  const unit = inMiles() ? METRES_A_FOOT : 1;
  const oninput = ({ target }) => onChange(Number(target.value) * unit);
  const title = `${text} (${inMiles() ? t("feet") : t("metres")})`;
  return field(title, "", {
    type: "number",
    min: 0,
    value: metres ? Math.round(metres / unit) : "",
    oninput,
    ...properties,
  });
}

/** Between ISO times and what a datetime-local input holds. */
export function asLocal(time) {
  const date = new Date(time);
  return time && !Number.isNaN(+date)
    ? new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16)
    : "";
}
export const asIso = (local) => (local ? new Date(local).toISOString() : null);

export const timeField = (text, name, time, help) =>
  field(text, name, { type: "datetime-local", value: asLocal(time), help });

export const lines = (text) =>
  text
    .split(/[\n,]/)
    .map((line) => line.trim())
    .filter(Boolean);
