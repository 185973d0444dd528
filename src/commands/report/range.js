// A range of time: what was counted in it, and the controls that choose it.

/** @typedef {[first: number, end: number]} SliceRange Indices into the edges of a process's slices. */
/** @typedef {ReturnType<typeof rangeCounts>} Counts */

const DIGIT_VALUES = new Uint8Array(128);
[..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"].forEach((digit, i) => (DIGIT_VALUES[digit.charCodeAt(0)] = i));

/**
 * Adds a row of counters, written as slices.h says.
 * @param {Float64Array} sums
 * @param {string} row
 */
function addRow(sums, row) {
  for (let i = 0, counter = 0; i < row.length;) {
    const skips = DIGIT_VALUES[row.charCodeAt(i)] & 1;
    let half = 0;
    for (let scale = 0.5, digit = 32; digit >= 32; scale *= 32) {
      digit = DIGIT_VALUES[row.charCodeAt(i++)];
      half += Math.floor((digit & 31) * scale);
    }
    if (skips) counter += half;
    else sums[counter++] += half;
  }
}

/**
 * The same graph with other samples.
 * @param {FlameData} flame
 * @param {Float64Array} weights The self weight of each node.
 * @returns {FlameData}
 */
function reweighed(flame, weights) {
  const nodes = [...flame.nodes];
  /** @type {number[]} By depth: the weight of the nodes whose parent is yet to come. */
  const below = [];
  for (let i = weights.length - 1; i >= 0; i--) {
    const depth = nodes[4 * i];
    nodes[4 * i + 2] = weights[i] + (below[depth + 1] ?? 0);
    nodes[4 * i + 3] = below[depth + 1] = 0;
    below[depth] = (below[depth] ?? 0) + nodes[4 * i + 2];
  }
  return { ...flame, nodes };
}

/**
 * @param {OverviewData} data
 * @param {ProcessData} process
 * @param {SliceRange | null} range Null is the whole run.
 */
function rangeCounts(data, process, range) {
  const { methods, gaps, flame, flameWithWaits, slices } = process;
  const versionCounts = methods.map(([, , , , , versions]) => versions.length);
  const [nodes, nodesWithWaits] = [flame, flameWithWaits].map((graph) => (graph?.nodes.length ?? 0) / 4);
  const sums = new Float64Array(versionCounts.reduce((a, b) => a + b, data.tiers.length + data.areas.length + 2
    + gaps.length + 1 + methods.length + nodes + nodesWithWaits));
  for (const row of slices.rows.split(" ").slice(...(range ?? []))) addRow(sums, row);
  let taken = 0;
  /** @param {number} count */
  const take = (count) => sums.subarray(taken, (taken += count));
  /** @param {string[]} keys */
  const takeBy = (keys) => Object.fromEntries(keys.map((key) => [key, take(1)[0]]));
  const [tiers, areas, [waiting, tracing]] = [takeBy(data.tiers), takeBy(data.areas), take(2)];
  const running = [...Object.values(tiers), ...Object.values(areas)].reduce((a, b) => a + b) - tiers.Stub;
  return {
    whole: !range, tiers, areas, running, waiting,
    // The recorder may work before or after the timeline.
    tracing: range ? tracing : process.tracing,
    /** Those of `process.gaps`, and then the samples without a stack. */
    gaps: take(gaps.length + 1),
    inclusive: take(methods.length),
    selfByVersion: versionCounts.map(take),
    flame: reweighed(flame, take(nodes)),
    flameWithWaits: flameWithWaits && reweighed(flameWithWaits, take(nodesWithWaits)),
  };
}

class RangeChooser {
  /**
   * @param {ProcessData} process
   * @param {boolean} primary Whether it is the one that a report shows unasked.
   * @param {Timeline} timeline
   * @param {(range: SliceRange | null, label: string) => void} changed
   */
  constructor(process, primary, timeline, changed) {
    this.pidOption = primary || process.pid === null ? "" : `--pid ${process.pid} `;
    this.process = process;
    this.edges = process.slices.edges;
    this.timeline = timeline;
    this.changed = changed;
    const warm = process.timeline.warmUp?.end;
    /** @type {[label: string, range: SliceRange | null][]} */
    const presets = [["Whole run", null]];
    if (typeof warm === "number") presets.push(["Before warm", this.snap(-Infinity, warm)], ["After warm", this.snap(warm, Infinity)]);
    this.presets = presets.map(([label, range]) => ({ range, button: el("button", { click: () => this.choose(range) }, label) }));
    this.controls = el("span", { class: "choices", role: "group", "aria-label": "Time range" }, this.presets.map(({ button }) => button));
    this.element = el("p", { id: "range", class: "note", role: "status" });
    timeline.chooser = this;
    /** @type {SliceRange | null} */
    this.range = null;
    this.describe(null);
    address.watch("range", ([text = ""]) => {
      const [, from, until] = /^(-?[\d.]+)-(-?[\d.]+)$/.exec(text)?.map(Number) ?? [];
      this.show(from < until ? this.snap(from, until) : null);
    });
  }

  /**
   * The slices that come nearest to two moments: at least one, and null for all.
   * @param {number} from
   * @param {number} until
   * @returns {SliceRange | null}
   */
  snap(from, until) {
    const { edges } = this;
    const count = edges.length - 1;
    let [first, end] = [from, until].map((time) => edges.slice(1).filter((edge, i) => (edges[i] + edge) / 2 < time).length);
    if (first === end) {
      first = edges.slice(1, count).filter((edge) => edge <= (from + until) / 2).length;
      end = first + 1;
    }
    return first === 0 && end === count ? null : [first, end];
  }

  /** @param {SliceRange | null} range */
  times(range) {
    return range && range.map((edge) => this.edges[edge]);
  }

  /**
   * @param {SliceRange | null} range
   * @param {"push" | "replace"} [how]
   */
  choose(range, how) {
    if (String(range) === String(this.range)) return;
    address.record({ range: this.times(range)?.map(exactMs).join("-") ?? null }, how);
    this.show(range);
  }

  /** @param {SliceRange | null} range */
  show(range) {
    this.range = range;
    this.describe(range);
    this.timeline.mark(this.times(range));
    this.changed(range, this.label(range));
  }

  /** @param {SliceRange | null} range */
  label(range) {
    return this.times(range)?.map((time) => duration(time, 7)).join(" to ") ?? "";
  }

  /** @param {SliceRange | null} range */
  describe(range) {
    for (const preset of this.presets) configure(preset.button, { "aria-pressed": String(String(preset.range) === String(range)) });
    const { slices, timeline, benchmark } = this.process;
    const [from, until] = this.times(range)?.map(exactMs) ?? [];
    fill(this.element,
      range ? [el("strong", {}, this.label(range)), " is chosen",
        // With --benchmark those options choose whole iterations.
        ...(benchmark === undefined ? [", as with ", el("code", {}, `${this.pidOption}--from ${from} --to ${until}`)] : []), ". "]
        : "Drag across the chart, or hold Shift with the arrow keys, to choose a range. ",
      `A range goes in steps of ${duration(slices.step)}${slices.step > timeline.step ? ", to keep the page small" : ""}.`);
  }
}

/**
 * To the nanosecond, and never with an exponent.
 * @param {number} ms
 */
function exactMs(ms) {
  return ms.toFixed(6).replace(/\.?0+$/, "");
}
