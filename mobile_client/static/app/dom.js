export const byId = (id) => document.getElementById(id);

/** Strings become text nodes, so a name can never turn into markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export function link(href, text) {
  if (!/^(https?|tel):/i.test(href ?? "")) return text;
  return element("a", { href, target: "_blank", rel: "noreferrer" }, text);
}
