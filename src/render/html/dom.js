// Building elements. The files of this folder are joined into one script, with main.js last.
// Text reaches the page only through fill() and attributes, so nothing in a trace becomes markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * Shows control characters and direction marks as escapes.
 * @param {string} text
 */
function printable(text) {
  return text.replace(/[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
  });
}

/**
 * Replaces the children of an element.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? printable(child) : child);
  }
  return element;
}

/**
 * A function is a listener for the event that its key names.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function configure(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === null || value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, printable(String(value)));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function el(tag, attributes = {}, ...children) {
  return fill(configure(document.createElement(tag), attributes), ...children);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} controls
 * @param {(Child | Child[])[]} children
 */
function section(id, title, controls, ...children) {
  return el("section", { id, "aria-label": title },
    el("div", { class: "section-head" }, el("h2", {}, title), controls), ...children);
}

/** @param {Child[]} children */
function note(...children) {
  return el("p", { class: "note" }, children);
}

/**
 * A canvas that is repainted when its size or the theme changes. `paint` draws in CSS pixels.
 * @param {Attributes} attributes
 * @param {(pen: CanvasRenderingContext2D, width: number, height: number) => void} paint
 */
function drawing(attributes, paint) {
  const canvas = el("canvas", { tabindex: 0, role: "application", ...attributes });
  function repaint() {
    const pen = canvas.getContext("2d");
    const { clientWidth, clientHeight } = canvas;
    if (!pen || !clientWidth) return;
    canvas.width = clientWidth * devicePixelRatio;
    canvas.height = clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    paint(pen, clientWidth, clientHeight);
  }
  new ResizeObserver(repaint).observe(canvas);
  configure(canvas, { themechange: repaint });
  return { canvas, repaint };
}

/** @param {string} name A custom property of page.css, without its dashes. */
function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
