// Colours. Early code is warm and final code is blue, which holds without red and green; instrumented
// code is hatched, OSR code is dotted, and a tag names the tier where there is room. All take dark
// text in both themes.

/** @typedef {{colour: string, tag: string, pattern?: "hatched" | "dotted"}} Look */
/** @typedef {[tier: string, count: number][]} TierParts */

const INK_ON_COLOUR = "#14181f";
const IN_JIT = "Inside the JIT";
const NO_TIER = "No name";

/**
 * In the order in which the timeline stacks them, from the bottom.
 * @type {Record<string, Look>}
 */
const TIER_LOOKS = {
  Tier1: { colour: "#62adf0", tag: "T1" },
  FullOpts: { colour: "#cbbcfa", tag: "Full" },
  NativeAOT: { colour: "#7fc4de", tag: "AOT" },
  Jit: { colour: "#8db4dc", tag: "Jit" },
  Tier1Instrumented: { colour: "#b5dbfa", tag: "T1i", pattern: "hatched" },
  Tier1OSR: { colour: "#f0a6cf", tag: "OSR", pattern: "dotted" },
  Tier0Instrumented: { colour: "#f8d65c", tag: "T0i", pattern: "hatched" },
  Tier0: { colour: "#f5993a", tag: "T0" },
  MinOpts: { colour: "#dd8560", tag: "Min" },
  ReadyToRun: { colour: "#bfe6b0", tag: "R2R" },
  NGen: { colour: "#cfdf96", tag: "NGen" },
  [IN_JIT]: { colour: "#b99c7c", tag: "" },
  Stub: { colour: "#b7bec9", tag: "Stub" },
  Native: { colour: "#a3aab5", tag: "" },
  Unseen: { colour: "#d5d9df", tag: "?", pattern: "hatched" },
  [NO_TIER]: { colour: "#ccd1d8", tag: "" },
};

/** Labels of legends that a search finds only as a whole, since their words are common in names. */
const wholeLabels = new Set([NO_TIER]);

/** @type {Map<string, CanvasPattern | null>} */
const patterns = new Map();

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Look} look
 */
function paintOf(pen, look) {
  if (!look.pattern) return look.colour;
  if (!patterns.has(look.colour)) {
    const tile = el("canvas", { width: 6, height: 6 });
    const tilePen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    tilePen.fillStyle = look.colour;
    tilePen.fillRect(0, 0, 6, 6);
    tilePen.fillStyle = "#00000030";
    if (look.pattern === "dotted") tilePen.fillRect(2, 2, 2, 2);
    else for (let i = 0; i < 6; i++) tilePen.fillRect(i, 5 - i, 1, 1);
    patterns.set(look.colour, pen.createPattern(tile, "repeat"));
  }
  return patterns.get(look.colour) ?? look.colour;
}

/**
 * @param {Look} look
 * @param {string} kind A class of page.css.
 * @param {string} [text]
 */
function painted(look, kind, text) {
  return el("span", { class: `${kind} ${look.pattern ?? ""}`, style: `background-color:${look.colour}` }, text);
}

/**
 * What a search finds a tier by: its name and its tag.
 * @param {string} tier
 */
function tierTexts(tier) {
  return [tier, TIER_LOOKS[tier].tag];
}

/** @param {string} tier */
function tierChip(tier) {
  return painted(TIER_LOOKS[tier], "chip", tier);
}

/**
 * @param {string[]} tiers
 * @param {boolean} [brief] Tags in place of names.
 */
function sequenceChips(tiers, brief) {
  /** @param {string} tier */
  const chip = (tier) => (brief ? painted(TIER_LOOKS[tier], "chip", TIER_LOOKS[tier].tag || tier) : tierChip(tier));
  return el("span", { class: "sequence", title: tiers.join(" → ") },
    tiers.flatMap((tier, i) => [i > 0 && el("span", { class: "faint" }, "›"), chip(tier)]));
}

/**
 * @param {Look} look
 * @param {Child[]} label
 */
function legendItem(look, ...label) {
  return el("span", { class: "legend-item" }, painted(look, "swatch"), label);
}

/** @param {TierParts} parts */
function sumOf(parts) {
  return parts.reduce((sum, [, count]) => sum + count, 0);
}

/**
 * A bar of which each tier fills its share.
 * @param {TierParts} parts
 */
function tierBar(parts) {
  const whole = sumOf(parts);
  return el("span", { class: "bar" }, parts.filter(([, samples]) => samples).map(([tier, samples]) => {
    const piece = painted(TIER_LOOKS[tier], "piece");
    piece.style.width = `${(100 * samples) / whole}%`;
    return configure(piece, { title: `${tier}: ${weighedSamples(samples)}` });
  }));
}
