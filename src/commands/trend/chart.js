// The runs of one series in their order, with its levels, changes, modes and outliers.

const CHART_MARGINS = { left: 64, right: 16, top: 20, bottom: 20 };

/**
 * @param {TrendSeries} series
 * @param {number} value
 */
function seriesCost(series, value, digits = 3) {
  return series.unit === "ns" ? duration(value / 1e6, digits) : commas(value);
}

/**
 * Round numbers from `low` to `high`, about `count` of them.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function roundSteps(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/**
 * The values that the chart spans. Far outliers lie on its edge, and it spans twice the threshold at least, so that a
 * steady series looks so.
 * @param {TrendSeries} series
 * @param {number} threshold
 */
function chartRange(series, threshold) {
  const usual = series.points.filter((point) => !point.outlier).map((point) => point.value).sort((a, b) => a - b);
  let [low, high] = [usual[0], usual[usual.length - 1]];
  const reach = Math.max(high - low, 4 * threshold * low);
  for (const { value } of series.points) {
    if (value >= usual[0] - reach && value <= usual[usual.length - 1] + reach) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  const middle = (low + high) / 2;
  const half = Math.max(0.58 * (high - low), Math.max(threshold, 0.01) * middle);
  return [Math.max(0, middle - half), middle + half];
}

class SeriesChart {
  /**
   * @param {TrendSeries} series
   * @param {number} threshold
   * @param {(index: number) => void} choose
   */
  constructor(series, threshold, choose) {
    this.series = series;
    const [low, high] = chartRange(series, threshold);
    this.low = low;
    this.high = high;
    /** @type {number | null} */
    this.chosen = null;
    const last = series.points.length - 1;
    /** @param {number} index */
    const move = (index) => choose(Math.max(0, Math.min(last, index)));
    const { canvas, repaint } = drawing({
      class: "chart",
      "aria-label": `${series.name}: ${series.text} The arrow keys choose a run.`,
      click: (event) => move(Math.floor((event.offsetX - CHART_MARGINS.left) / this.runWidth())),
      keydown: (event) => {
        const from = this.chosen ?? last + 1;
        const index = new Map([["ArrowLeft", from - 1], ["ArrowRight", from + 1], ["Home", 0], ["End", last]]).get(event.key);
        if (index === undefined || event.altKey) return;
        event.preventDefault();
        move(index);
      },
    }, (pen) => this.paint(pen));
    this.canvas = canvas;
    this.repaint = repaint;
  }

  runWidth() {
    return (this.canvas.clientWidth - CHART_MARGINS.left - CHART_MARGINS.right) / this.series.points.length;
  }

  /** @param {number} index A run lies at its index and a half. */
  x(index) {
    return CHART_MARGINS.left + index * this.runWidth();
  }

  /** @param {number} value */
  y(value) {
    const height = this.canvas.clientHeight - CHART_MARGINS.top - CHART_MARGINS.bottom;
    return CHART_MARGINS.top + height * Math.max(0, Math.min(1, (this.high - value) / (this.high - this.low)));
  }

  /** @param {CanvasRenderingContext2D} pen */
  paint(pen) {
    const { series, chosen } = this;
    const [top, bottom] = [this.y(this.high), this.y(this.low)];
    if (chosen !== null) {
      const width = Math.max(6, Math.min(24, this.runWidth()));
      pen.fillStyle = themeColour("line");
      pen.fillRect(this.x(chosen + 0.5) - width / 2, top, width, bottom - top);
    }
    this.paintAxes(pen, bottom);
    pen.fillStyle = themeColour("ink");
    for (const { index, count, mean, medians } of series.segments) {
      for (const level of medians.length > 1 ? medians : [mean]) pen.fillRect(this.x(index), Math.round(this.y(level)), count * this.runWidth(), 1);
    }
    let labelEnd = 0;
    for (const { index, verdict, change } of series.changes) {
      const x = this.x(index);
      const half = pen.measureText(change).width / 2;
      pen.fillStyle = themeColour(verdict === "regressed" ? "error" : "accent");
      pen.fillRect(x - 1, top - 3, 2, bottom - top + 3);
      const middle = Math.min(x, this.canvas.clientWidth - half);
      if (middle - half < labelEnd) continue;
      pen.fillText(change, middle, top - 12);
      labelEnd = middle + half + 6;
    }
    series.points.forEach((point, index) => this.paintRun(pen, point, this.x(index + 0.5)));
  }

  /**
   * It leaves text centred.
   * @param {CanvasRenderingContext2D} pen
   * @param {number} bottom
   */
  paintAxes(pen, bottom) {
    const count = this.series.points.length;
    pen.textAlign = "right";
    for (const value of roundSteps(this.low, this.high, 5, this.series.unit === "ns" ? 0 : 1)) {
      pen.fillStyle = themeColour("well");
      pen.fillRect(this.x(0), Math.round(this.y(value)), count * this.runWidth(), 1);
      pen.fillStyle = themeColour("faint");
      pen.fillText(seriesCost(this.series, value, 4), this.x(0) - 6, this.y(value));
    }
    pen.fillStyle = themeColour("faint");
    pen.textAlign = "center";
    for (const run of roundSteps(1, count, this.canvas.clientWidth / 70, 1)) pen.fillText(`#${commas(run)}`, this.x(run - 0.5), bottom + 12);
  }

  /**
   * A dot; a square for the slow mode; a ring for an outlier, or an arrow if it is off the chart.
   * @param {CanvasRenderingContext2D} pen
   * @param {TrendPoint} point
   * @param {number} x
   */
  paintRun(pen, { value, outlier, mode }, x) {
    const y = this.y(value);
    const radius = outlier ? 3.5 : Math.max(1.5, Math.min(3.5, this.runWidth() / 2));
    pen.fillStyle = pen.strokeStyle = themeColour(outlier ? "error" : mode === "slow" ? "warning" : "mark");
    pen.lineWidth = 1.5;
    pen.beginPath();
    if (value > this.high || value < this.low) {
      const inward = value > this.high ? 7 : -7;
      pen.moveTo(x - 4, y + inward);
      pen.lineTo(x, y);
      pen.lineTo(x + 4, y + inward);
    } else if (mode === "slow") {
      pen.rect(x - radius, y - radius, 2 * radius, 2 * radius);
    } else {
      pen.arc(x, y, radius, 0, 2 * Math.PI);
    }
    if (outlier) pen.stroke();
    else pen.fill();
  }
}
