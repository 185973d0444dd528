// The parts of a listing of instructions, for a report and a diff.

/**
 * The rows of a listing. A run of items that are not notable is one row, which a click unfolds.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item, index: number) => boolean} notable
 * @param {(item: Item, index: number) => HTMLElement[]} draw
 * @param {(run: Item[], button: (label: string) => HTMLElement) => HTMLElement} drawFold
 */
function foldedRows(items, notable, draw, drawFold) {
  const rows = [];
  for (let first = 0, end = 0; first < items.length; first = end) {
    while (end < items.length && !notable(items[end], end)) end++;
    const run = items.slice(first, (end = Math.max(end, first + 1)));
    const start = first;
    const unfolded = () => run.flatMap((item, i) => draw(item, start + i));
    if (run.length < 3) {
      rows.push(...unfolded());
      continue;
    }
    const unfold = () => {
      const shown = unfolded();
      fold.replaceWith(...shown);
      configure(shown[0], { tabindex: -1 }).focus({ preventScroll: true });
    };
    const fold = drawFold(run, (label) => el("button", { class: "link", click: unfold }, `⋯ ${label}`));
    rows.push(fold);
  }
  return rows;
}

/**
 * A count on a background that fills with its share.
 * @param {string | false} text
 * @param {number} share
 */
function heatCell(text, share) {
  return el("td", { class: "number heat", style: share > 0 && `--share:${100 * share}%` }, text);
}

/**
 * @param {string | undefined} calls
 * @param {number} observed How many methods the samples show there, if only they do.
 */
function calleeRemark(calls, observed) {
  return calls && el("span", { class: "callee" }, " ; ", calls,
    observed > 0 && el("span", { class: "faint" }, observed > 1 ? ` (observed, with ${counted(observed - 1, "other")})` : " (observed)"));
}
