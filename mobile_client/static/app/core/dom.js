const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** Children may be nested in lists, and whatever is falsy is left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Strings become text nodes, so a name can never turn into markup. A tag may carry classes: "p.hint". */
export function element(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = fill(document.createElement(name), children);
  if (classes.length) node.className = classes.join(" ");
  for (const [key, value] of Object.entries(properties ?? {})) {
    if (value === undefined || value === null) continue;
    if (key === "role" || key.includes("-")) node.setAttribute(key, value);
    else node[key] = value;
  }
  return node;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS(SVG, tag));
  use.setAttribute("href", `/static/vendor/icons/icons.svg#${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("class", "icon");
  return fill(svg, use);
}

/** For addresses that come from data. */
export function outsideLink(href, text) {
  return /^(https?|tel):/i.test(href ?? "") ? element("a", { href, target: "_blank", rel: "noreferrer" }, text) : text;
}

export const hint = (...children) => element("p.hint", {}, children);
export const heading = (text) => element("h2", {}, text);
export const buttons = (...children) => element("div.buttons", {}, children);
