/** Building elements. Strings always become text nodes, so users' text stays text. */

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} node
 * @param {Attributes} attributes a function under "onclick" and the like is a listener
 * @param {(Node | string)[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, String(value));
  }
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Node | string)} children
 */
export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Node | string)} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} path strokes in a 16 × 16 box */
export function icon(path) {
  return svg(
    "svg",
    { class: "tsne-icon", viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: path }),
  );
}

/**
 * @param {string} label its accessible name and its tooltip
 * @param {string} path its icon
 * @param {(event: MouseEvent) => void} onclick
 */
export function iconButton(label, path, onclick) {
  return setIcon(element("button", { class: "tsne-button", onclick }), label, path);
}

/**
 * An icon that stays the same is left in place, since a press on one that is replaced is lost.
 * @type {(button: HTMLButtonElement, label: string, path: string) => HTMLButtonElement}
 */
export function setIcon(button, label, path) {
  if (button.title !== label) button.replaceChildren(icon(path));
  button.title = button.ariaLabel = label;
  return button;
}

/**
 * @param {string} label
 * @param {(event: MouseEvent) => void} onclick
 */
export function textButton(label, onclick) {
  return element("button", { class: "tsne-button tsne-text-button", onclick }, label);
}

/** @param {number} share */
export function percent(share) {
  return `${formatted(100 * share, 2)}\u00a0%`;
}

/**
 * A number as people write it: thousands marked, to `digits` significant digits or to the unit.
 * @param {number} value
 */
export function formatted(value, digits = 3) {
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e10) && Number.isFinite(size)) return value.toExponential(digits - 1);
  const whole = size >= 10 ** (digits - 1);
  return value.toLocaleString(
    "en-US",
    whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits },
  );
}
