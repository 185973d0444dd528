// Numbers and names as people read them.

/** @param {number} value */
function commas(value) {
  return Math.round(value).toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun, plural = `${noun}s`) {
  return `${commas(count)} ${Math.round(count) === 1 ? noun : plural}`;
}

/**
 * As percent() of base/brief.c writes it: it never rounds to 0% or 100%.
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  if (!whole) return "-";
  if (part === whole) return "100%";
  const share = (100 * part) / whole;
  if (part && share < 0.05) return "<0.1%";
  if (part < whole && share >= 99.95) return ">99.9%";
  // Only a quarter is an exact tie. printf() rounds it to the even digit, and toFixed() up.
  return `${(share % 1 === 0.25 ? share - 0.01 : share).toFixed(1)}%`;
}

/** @param {number | null | undefined} ms */
function duration(ms, digits = 3) {
  if (ms === null || ms === undefined) return "";
  const size = Math.abs(ms);
  const [unit, scale] = size >= 1000 ? ["s", 1000] : size >= 1 || !size ? ["ms", 1] : size >= 1e-3 ? ["µs", 1e-3] : ["ns", 1e-6];
  return `${Number((ms / scale).toPrecision(digits))} ${unit}`;
}

/**
 * A moment, with enough digits to tell it from its neighbours.
 * @param {number | null | undefined} ms
 */
function moment(ms) {
  return ms === null || ms === undefined ? "" : `${ms.toLocaleString("en-US", { minimumFractionDigits: 1, maximumFractionDigits: 1 })} ms`;
}

/** @param {number | null | undefined} ns */
function nanoseconds(ns) {
  return ns === null || ns === undefined ? "" : duration(ns / 1e6);
}

/** What the page's samples are weighed in, or null if they are counted. */
let weightUnit = /** @type {string | null} */ (null);

/**
 * A weight in a table, where a count needs no noun.
 * @param {number} weight
 */
function weighed(weight) {
  return weightUnit === "ns" ? nanoseconds(weight) : weightUnit ? `${commas(weight)} ${weightUnit}` : commas(weight);
}

/** @param {number} weight */
function weighedSamples(weight, noun = "sample") {
  return weightUnit ? weighed(weight) : counted(weight, noun);
}

/** @param {string} path */
function fileName(path) {
  return path.replace(/[\\/]+$/, "").replace(/.*[\\/]/s, "") || path;
}

/**
 * A file with its folder, as the two sides of a comparison often differ only in that.
 * @param {string} path
 */
function traceTitle(path) {
  return path.split("/").filter((part) => !/^\.*$/.test(part)).slice(-2).join("/") || path;
}

/**
 * What all the paths start with, up to a slash.
 * @param {string[]} paths
 */
function commonFolder(paths) {
  let folder = (paths[0] ?? "").replace(/[^/]*\/?$/, "");
  for (const path of paths) {
    while (!path.startsWith(folder)) folder = folder.replace(/[^/]*\/$/, "");
  }
  return folder;
}

/**
 * "2 failed · 5 ok", without the words that have no count.
 * @param {(string | null)[]} values
 * @param {string[]} words
 */
function tally(values, words) {
  return words.filter((word) => values.includes(word))
    .map((word) => `${commas(values.filter((value) => value === word).length)} ${word}`).join(" · ");
}
