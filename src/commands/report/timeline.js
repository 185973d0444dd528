// The tiering timeline: each tier's share of the samples, over lanes of what the runtime was doing.

const CHART_HEIGHT = 132;
const CHART_LEFT = 124;
const CHART_TOP = 20;
const LANE_HEIGHT = 17;
const LANE_GAP = 4;
const FEW_SAMPLES = 4;
const DRAG_AT_LEAST = 4;

/**
 * @param {string[]} tiers
 * @param {number[]} counts By index into `tiers`.
 * @param {Record<string, number>} others
 * @returns {TierParts}
 */
function tierParts(tiers, counts, others = {}) {
  return Object.keys(TIER_LOOKS).map((tier) => [tier, counts[tiers.indexOf(tier)] ?? others[tier] ?? 0]);
}

/**
 * Round moments between two, about `count` of them.
 * @param {number} start
 * @param {number} end
 * @param {number} count
 */
function ticks(start, end, count) {
  const least = (end - start) / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(start / step);
  return Array.from({ length: Math.floor(end / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** @param {TimelineData} data */
function timelineEnd(data) {
  return data.start + data.step * data.buckets.length;
}

/**
 * The answer to "when did it warm up?".
 * @param {ProcessData} process
 */
function warmUpSentence({ timeline }) {
  if (!timeline.warmUp) return null;
  const { state, end = 0, jitLast, early, managed, jit, running } = timeline.warmUp;
  const all = managed[0] + managed[1];
  const what = "Code that was not yet at its final tier took";
  const overall = `${what} ${percent(early[0] + early[1], all)} of ${weighedSamples(all, "managed sample")}.`;
  const jitShare = jit[0] ? ` The JIT took ${percent(jit[0], running[0])} of all samples` : "";
  const [verdict, evidence] = state === "none"
    ? ["No warm-up shows.", overall]
    : state === "over"
      ? [`Warm after ${duration(end, 4)}${jitLast ? ", when the JIT fell quiet" : ""}.`,
        (early[0] ? `${what} ${percent(early[0], managed[0])} of the managed samples until then, and ${percent(early[1], managed[1])} after.` : "")
          + (jitShare && `${jitShare} until then, and ${percent(jit[1], running[1])} after.`)]
      : [`Not warm before the samples end, or only just${jitLast ? ": the JIT is still busy" : ""}.`, overall + (jitShare && `${jitShare}.`)];
  return el("p", { id: "warm-up" }, el("strong", {}, verdict), ` ${evidence}`);
}

class Timeline {
  /**
   * @param {TimelineData} data
   * @param {string[]} tiers
   */
  constructor(data, tiers) {
    this.data = data;
    this.parts = data.buckets.map((bucket) => tierParts(tiers, bucket.tiers, { [IN_JIT]: bucket.inJit, [NO_TIER]: bucket.unnamed }));
    this.compiled = data.buckets.map((bucket) => tierParts(tiers, bucket.compiled));
    this.sampled = this.parts.some(sumOf);
    // Without samples, the compilations are the main chart.
    this.main = this.sampled ? this.parts : this.compiled;
    this.compiledHeight = !this.compiled.some(sumOf) ? 0 : this.sampled ? 2 * LANE_HEIGHT : CHART_HEIGHT;
    this.cursor = -1;
    /** @type {RangeChooser | null} Without samples there is no range to choose. */
    this.chooser = null;
    /** @type {number[] | null} The range, from and until. */
    this.marked = null;
    /** @type {number[] | null} The same, while the pointer draws another. */
    this.dragged = null;
    /** @type {number | null} Where a drag began. */
    this.dragX = null;
    /** @type {number | null} The bucket at which Shift went down. */
    this.anchor = null;
    this.lanes = [
      { title: "Tiering paused", noun: "new method", intervals: data.pauses },
      { title: "Background JIT", noun: "method", intervals: data.batches },
      { title: "Iterations", noun: "operation", intervals: data.iterations },
    ].filter(({ intervals }) => intervals.length);

    const heights = [...(this.sampled ? [CHART_HEIGHT, LANE_HEIGHT] : []), this.compiledHeight, ...this.lanes.map(() => LANE_HEIGHT)];
    const height = heights.reduce((sum, row) => sum + (row && row + LANE_GAP), CHART_TOP + 22);
    const { canvas, repaint } = drawing({
      style: `height:${height}px`,
      "aria-label": "Tiering timeline. The left and right arrow keys read it out. With Shift they choose a range, and Esc clears it.",
      pointerdown: (event) => {
        if (event.button || !this.chooser) return;
        this.dragX = event.offsetX;
        canvas.setPointerCapture(event.pointerId);
      },
      pointermove: (event) => {
        this.drag(event.offsetX, false);
        this.point(Math.floor((this.timeAt(event.offsetX) - data.start) / data.step));
      },
      pointerup: (event) => this.drag(event.offsetX, true),
      pointercancel: () => this.drag(this.dragX ?? 0, true),
      mouseleave: () => this.point(-1),
      blur: () => this.point(-1),
      keydown: (event) => this.press(event),
    }, (pen, width) => this.paint(pen, width));
    this.canvas = canvas;
    this.repaint = repaint;
    this.status = el("p", { class: "legend", role: "status" });
    const thin = data.buckets.some(({ running }) => running > 0 && running < FEW_SAMPLES);
    this.elements = [canvas, this.status, thin && note(`A thin column has fewer than ${FEW_SAMPLES} samples, and a gap has none.`,
      data.buckets.some((bucket) => bucket.waiting) && " Samples in blocking calls are left out.")];
    this.point(-1);
  }

  /** @param {number} x */
  timeAt(x) {
    return this.data.start + ((x - CHART_LEFT) / (this.canvas.clientWidth - CHART_LEFT)) * this.data.step * this.parts.length;
  }

  /** @param {number[] | null} range */
  mark(range) {
    this.marked = range;
    this.repaint();
  }

  /**
   * @param {number} x
   * @param {boolean} done
   */
  drag(x, done) {
    if (this.dragX === null || !this.chooser) return;
    const moved = Math.abs(x - this.dragX) >= DRAG_AT_LEAST;
    const range = this.chooser.snap(this.timeAt(Math.min(x, this.dragX)), this.timeAt(Math.max(x, this.dragX)));
    this.dragged = moved && !done ? this.chooser.times(range) ?? [this.data.start, timelineEnd(this.data)] : null;
    if (!done) return;
    this.dragX = this.anchor = null;
    if (moved) this.chooser.choose(range);
    this.repaint();
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape") this.chooser?.choose(null);
    const last = this.parts.length - 1;
    const next = { ArrowLeft: this.cursor - 1, ArrowRight: this.cursor + 1, Home: 0, End: last }[event.key];
    // Back undoes all that was chosen while Shift was held.
    const how = this.anchor === null ? "push" : "replace";
    this.anchor = event.shiftKey && next !== undefined ? this.anchor ?? Math.max(this.cursor, 0) : null;
    if (next === undefined) return;
    event.preventDefault();
    this.point(Math.max(0, Math.min(next, last)));
    if (this.anchor === null || !this.chooser) return;
    const [from, until] = [Math.min(this.anchor, this.cursor), Math.max(this.anchor, this.cursor) + 1].map((i) => this.data.start + i * this.data.step);
    this.chooser.choose(this.chooser.snap(from, until), how);
  }

  /**
   * Reads out one bucket, or with -1 the whole.
   * @param {number} index
   */
  point(index) {
    const bucket = this.data.buckets[index];
    // A shorter reading must not move the page under the pointer.
    if (this.cursor < 0) this.status.style.minHeight = `${this.status.offsetHeight}px`;
    this.cursor = bucket ? index : -1;
    /** @type {TierParts} */
    const parts = bucket ? this.main[index]
      : this.main[0].map(([tier], at) => [tier, this.main.reduce((sum, column) => sum + column[at][1], 0)]);
    const from = this.data.start + index * this.data.step;
    const until = from + this.data.step;
    const events = bucket ? this.lanes.flatMap(({ title, noun, intervals }) => intervals
      .filter((interval) => this.extent(interval)[0] < until && this.extent(interval)[1] >= from).slice(0, 1)
      .map(([, , count]) => (count === null ? title : `${title} (${counted(count, noun)})`))) : [];
    const facts = bucket ? [this.sampled && weighedSamples(sumOf(parts)), bucket.waiting && `${weighed(bucket.waiting)} waiting`,
      this.compiledHeight && counted(sumOf(this.compiled[index]), "compilation"), ...events] : [];
    fill(this.status, el("strong", {}, bucket ? `${moment(from)} to ${moment(until)}` : this.sampled ? "All samples" : "All compilations"),
      parts.filter(([, count], at) => count || (!bucket && this.compiled.some((column) => column[at][1]))).map(([tier, count]) =>
        legendItem(TIER_LOOKS[tier], tier, el("span", { class: "faint" }, percent(count, sumOf(parts))))),
      el("span", { class: "faint" }, facts.filter(Boolean).join(" · ")));
    this.repaint();
  }

  /**
   * An end that the trace lacks is drawn as a moment, since the event may have been lost.
   * @param {Interval} interval
   */
  extent([start, end]) {
    return [start ?? end ?? 0, end ?? start ?? 0];
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} width
   */
  paint(pen, width) {
    const { start, step, warmUp } = this.data;
    const end = timelineEnd(this.data);
    /** @param {number} time */
    const xOf = (time) => Math.round(CHART_LEFT + Math.max(0, Math.min((time - start) / (end - start), 1)) * (width - CHART_LEFT));
    const edges = Array.from({ length: this.parts.length + 1 }, (_, i) => xOf(start + i * step));
    const bottom = this.paintRows(pen, edges, xOf);
    const [left, right] = (this.dragged ?? this.marked)?.map(xOf) ?? [];
    if (left !== undefined) {
      Object.assign(pen, { fillStyle: themeColour("card"), globalAlpha: 0.7 });
      pen.fillRect(CHART_LEFT, CHART_TOP, left - CHART_LEFT, bottom - CHART_TOP);
      pen.fillRect(right, CHART_TOP, width - right, bottom - CHART_TOP);
      Object.assign(pen, { strokeStyle: themeColour("accent"), globalAlpha: 1, lineWidth: 2 });
      pen.strokeRect(left, CHART_TOP - 1, Math.min(right, width - 1) - left, bottom - CHART_TOP + 2);
      pen.lineWidth = 1;
    }

    pen.fillStyle = themeColour("faint");
    for (const time of ticks(start, end, width / 130)) {
      const x = Math.min(xOf(time), width - 1);
      pen.fillRect(x, bottom, 1, 4);
      pen.textAlign = x > width - 30 ? "right" : "center";
      pen.fillText(duration(time, 6), x, bottom + 14);
    }
    pen.fillStyle = pen.strokeStyle = themeColour("ink");
    if (warmUp?.state === "over") {
      const x = xOf(warmUp.end ?? start);
      pen.fillRect(x - 1, 3, 2, CHART_TOP + CHART_HEIGHT - 3);
      pen.textAlign = x > width - 60 ? "right" : "left";
      pen.fillText("  warm  ", x, 9);
    }
    if (this.cursor >= 0) pen.strokeRect(edges[this.cursor] - 0.5, CHART_TOP - 0.5, edges[this.cursor + 1] - edges[this.cursor] + 1, bottom - CHART_TOP);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number[]} edges Of the buckets.
   * @param {(time: number) => number} xOf
   * @returns {number} Where the rows end.
   */
  paintRows(pen, edges, xOf) {
    let bottom = CHART_TOP - LANE_GAP;
    /** @type {(title: string, height: number) => void} */
    const beginRow = (title, height) => {
      bottom += LANE_GAP + height;
      pen.fillStyle = themeColour("well");
      pen.fillRect(CHART_LEFT, bottom - height, edges[edges.length - 1] - CHART_LEFT, height);
      Object.assign(pen, { fillStyle: themeColour("faint"), textAlign: "right" });
      pen.fillText(title, CHART_LEFT - 8, bottom - height / 2);
      pen.fillStyle = themeColour("mark");
    };
    /** @param {TierParts[]} columns */
    const most = (columns) => Math.max(...columns.map(sumOf));
    /** @param {number} i */
    const widthOf = (i) => edges[i + 1] - edges[i];
    if (this.sampled) {
      beginRow("Share by tier", CHART_HEIGHT);
      this.parts.forEach((parts, i) => {
        const width = Math.ceil(widthOf(i) * Math.min(this.data.buckets[i].running / FEW_SAMPLES, 1));
        paintColumn(pen, parts, edges[i] + Math.floor((widthOf(i) - width) / 2), bottom, width, CHART_HEIGHT);
      });
      beginRow(weightUnit ? "Weight" : "Samples", LANE_HEIGHT);
      const scale = LANE_HEIGHT / most(this.parts);
      this.parts.forEach((parts, i) => pen.fillRect(edges[i], bottom, widthOf(i), -Math.ceil(scale * sumOf(parts))));
    }
    if (this.compiledHeight) {
      beginRow("Compilations", this.compiledHeight);
      const scale = (this.compiledHeight - 1) / most(this.compiled);
      this.compiled.forEach((parts, i) => paintColumn(pen, parts, edges[i], bottom, widthOf(i), 1 + scale * sumOf(parts)));
    }
    for (const { title, intervals } of this.lanes) {
      beginRow(title, LANE_HEIGHT);
      for (const [from, until] of intervals.map((interval) => this.extent(interval))) {
        if (until >= this.data.start && from <= timelineEnd(this.data)) {
          pen.fillRect(xOf(from), bottom - 3, Math.max(xOf(until) - xOf(from) - 1, 2), 6 - LANE_HEIGHT);
        }
      }
    }
    return bottom;
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {TierParts} parts
 * @param {number} x
 * @param {number} bottom
 * @param {number} width
 * @param {number} height
 */
function paintColumn(pen, parts, x, bottom, width, height) {
  const total = sumOf(parts);
  let below = 0;
  for (const [tier, count] of parts.filter((part) => part[1])) {
    const [low, high] = [below, (below += count)].map((sum) => Math.round(bottom - (height * sum) / total));
    pen.fillStyle = paintOf(pen, TIER_LOOKS[tier]);
    pen.fillRect(x, high, width, low - high);
  }
}
