// What a method of a diff says about its code, and its two listings side by side.

const LISTING_NEVER_FOLDED = 60;
const LISTING_CONTEXT = 3;

/** @typedef {{sides: (DiffInstruction | null)[], differs: boolean}} ListingLine */

/**
 * Puts what was added beside what it replaces.
 * @param {(DiffInstruction | null)[][]} rows
 */
function listingLines(rows) {
  /** @type {ListingLine[]} */
  const lines = [];
  let next = [0, 0];
  for (const row of rows) {
    const side = row.indexOf(null) < 0 ? -1 : 1 - row.indexOf(null);
    if (side < 0) next = Array(2).fill(lines.push({ sides: row, differs: false }));
    else (lines[next[side]++] ??= { sides: [null, null], differs: true }).sides[side] = row[side];
  }
  return lines;
}

/**
 * @param {(DiffInstruction | null)[][]} rows
 * @param {string[]} tiers
 */
function twoListings(rows, tiers) {
  const lines = listingLines(rows);
  /** @type {(run: ListingLine[], side: number) => number} */
  const sum = (run, side) => run.reduce((total, { sides }) => total + (sides[side]?.[2] ?? 0), 0);
  const totals = [sum(lines, 0), sum(lines, 1)];
  /** @param {number} self */
  const count = (self) => heatCell(self > 0 && meanCount(self), self / Math.max(...totals));
  const notable = lines.map((line) => line.differs || totals.some((total, side) => sum([line], side) > total / 100));
  /** @type {(line: ListingLine) => HTMLElement[]} */
  const draw = ({ sides, differs }) => [el("tr", { class: "instruction" }, sides.flatMap((instruction, side) => {
    const [place, text, self = 0, calls, observed = 0] = instruction ?? [];
    const change = differs && instruction && ["removed", "added"][side];
    return [count(self), el("td", { class: "place faint" }, place), el("td", { class: `code ${change || ""}` }, text, calleeRemark(calls, observed))];
  }))];
  return el("table", { class: "listing two" },
    el("thead", {}, el("tr", {}, SIDE_NAMES.flatMap((side, i) =>
      [el("th", { scope: "col", class: "number" }, "Self"), el("th", { scope: "col", colspan: 2 }, `${side} `, tierChip(tiers[i]))]))),
    el("tbody", {}, foldedRows(lines,
      (_, i) => lines.length <= LISTING_NEVER_FOLDED || notable.slice(Math.max(i - LISTING_CONTEXT, 0), i + LISTING_CONTEXT + 1).includes(true), draw,
      (run, button) => el("tr", { class: "fold" }, count(sum(run, 0)), el("td"), el("td", { class: "code" }, button(`${counted(run.length, "instruction")} the same`)),
        count(sum(run, 1)), el("td", { colspan: 2 })))));
}

/**
 * Whether both sides are known to have the same last tier, and most samples in the same one.
 * @param {DiffMethod} method
 */
function hasSameTiers({ tiersChanged, sides }) {
  const [base, compare] = sides.map((side) => [side?.sequence.at(-1), Object.entries(side?.byTier ?? {}).sort((a, b) => b[1] - a[1])[0]?.[0]]);
  return !tiersChanged && base.every((tier, i) => tier && tier === compare[i] && !["Jit", "Unseen", "Native"].includes(tier));
}

/**
 * @param {Comparison} data
 * @param {DiffMethod} method
 */
function codeComparison({ sides: runs }, method) {
  const { code, tiersChanged, verdict, sides, listing } = method;
  const sameTiers = hasSameTiers(method);
  if (!sides.every((side) => side?.self)) return null;
  const rows = listing?.rows;
  /** @param {number} side */
  const only = (side) => rows?.filter((row) => !row[1 - side]).length ?? 0;
  const changed = verdict === "regressed" || verdict === "improved";
  const sentence = {
    same: sameTiers
      ? `Its code and its tiers are the same on both sides.${changed ? " Look at how often it is called, and with what data." : ""}`
      : `Its code is the same${tiersChanged ? " where both sides ran one tier, but its tiers differ" : " on both sides"}.`,
    relocated: `Its instructions${sameTiers ? " and its tiers" : ""} are the same on both sides, but the code is aligned otherwise.`,
    changed: `Its code changed${rows ? `: ${counted(only(1), "instruction")} added and ${commas(only(0))} removed` : ""}.`,
    unknown: `${sameTiers ? "Its tiers are the same on both sides. " : ""}Whether its code changed is unknown.`,
  }[code ?? "unknown"];
  const lack = listing ? "The page has no room for its listings. `diff --method` gives them."
    : code ? "A stored report holds no instructions, and a batch lists only its largest regressions. `clrtrace diff` on the traces shows them."
      : "Listings need the bytes of one version on both sides, steady from run to run: `record --code` keeps jitted code, and `--images` gives precompiled code.";
  return el("div", { class: "listings" }, el("p", { class: "advice code-verdict" }, el("strong", {}, sentence)),
    rows ? el("div", { class: "version-code" }, el("div", {}, twoListings(rows, listing.tiers))) : note(...withCode(lack)),
    rows && runs.some(({ paths }) => paths.length > 1) && note(`Self is the samples of ${listing.mean ? "the mean run" : "one run on each side"}.`));
}
