// The page of a trend: a chart for each series, and what changed in it.

const SERIES_AT_ONCE = 20;
const CHANGES_OPEN = 3;

/**
 * @param {TrendSeries} series
 * @param {number} index
 */
function runFacts(series, index) {
  const { path, trace, runtime, value, ns_per_op: time, outlier, mode } = series.points[index];
  return [`Run ${commas(index + 1)}`, seriesCost(series, value), time !== null && time !== value && `${nanoseconds(time)} by the clock`,
    outlier && "outlier", mode && `${mode} mode`, runtime && `.NET ${runtime}`, trace === path ? path : `${path}, of ${trace}`]
    .filter(Boolean).join(" · ");
}

/**
 * @param {TrendEvidence} evidence
 * @param {string} base
 * @param {string} compare
 */
function evidenceTable(evidence, base, compare) {
  const { error } = evidence;
  const methods = [...evidence.methods, ...evidence.areas];
  /** @param {number} share */
  const asShare = (share) => percent(share, 1);
  /** @type {(Column<TrendMethod> | false)[]} */
  const columns = [
    { title: "Verdict", key: (method) => method.verdict, cell: (method) => verdictBadge(method.verdict) },
    { title: "Change", kind: "number", key: (method) => method.ratio, cell: (method) => method.change },
    numberColumn(base, (method) => method.base_share, asShare),
    numberColumn(compare, (method) => method.compare_share, asShare),
    methodColumn(),
    methods.some((method) => method.detail) && textColumn("Its code", (method) => method.detail ?? null, "wrap"),
  ];
  return error ? note(`The methods cannot be compared: ${error}.`) : methods.length > 0 && new DataTable(columns, methods, { pageSize: 10 }).element;
}

/**
 * @param {TrendSeries} series
 * @param {TrendChange} change
 * @param {number} position
 */
function changeElement(series, change, position) {
  return el("details", { class: "change", open: position >= series.changes.length - CHANGES_OPEN },
    el("summary", {}, verdictBadge(change.verdict), " ", change.text),
    el("dl", {}, [["Before", runFacts(series, change.index - 1)], ["After", runFacts(series, change.index)], ["Test", change.test]]
      .flatMap(([label, text]) => [el("dt", {}, label), el("dd", {}, text)])),
    evidenceTable(change, "Share before", "Share after"));
}

/** @param {TrendSeries} series */
function chartLegend(series) {
  const two = series.between_modes !== null;
  /** @type {[string, string, boolean][]} */
  const items = [["run", two ? "fast run" : "run", true], ["slow", "slow run", two],
    ["outlier", "outlier", series.points.some((point) => point.outlier)], ["level", "level", true]];
  return el("div", { class: "legend" }, items.map(([mark, label, shown]) =>
    shown && el("span", { class: "legend-item" }, el("span", { class: `chart-mark ${mark}` }), label)),
  series.measure_note && el("span", { class: "faint" }, `Measure: ${series.measure_note}.`));
}

/**
 * @param {TrendSeries} series
 * @param {string} id
 * @param {number} threshold
 * @param {(index: number) => void} choose
 */
function seriesSection(series, id, threshold, choose) {
  const chart = new SeriesChart(series, threshold, choose);
  const status = el("p", { class: "note chosen", "aria-live": "polite" });
  const modes = series.between_modes;
  const element = section(id, series.name, [verdictBadge(series.verdict)], el("p", {}, series.text), chart.canvas, chartLegend(series), status,
    series.changes.map((change, position) => changeElement(series, change, position)),
    modes && el("details", { class: "change modes", open: true }, el("summary", {}, badge("warning", "two speeds"), " ", modes.text),
      evidenceTable(modes, "Share when fast", "Share when slow")));
  /** @param {number | null} index */
  function show(index) {
    chart.chosen = index !== null && series.points[index] ? index : null;
    fill(status, chart.chosen !== null && runFacts(series, chart.chosen));
    chart.repaint();
  }
  return { element: configure(element, { class: "series" }), show };
}

/** Draws the series that match the filter, a few at a time. One run of one series may be chosen. */
class SeriesList {
  /** @param {TrendData} data */
  constructor(data) {
    this.data = data;
    this.names = distinctNames(data.series, (series) => series.name);
    /** @type {Map<TrendSeries, ReturnType<typeof seriesSection>>} */
    this.sections = new Map();
    /** @type {TrendSeries | undefined} */
    this.chosen = undefined;
    this.element = el("div");
    this.kept = data.series;
    this.shown = SERIES_AT_ONCE;
    this.draw();
  }

  /** @param {TrendSeries} series */
  sectionOf(series) {
    const made = this.sections.get(series) ?? seriesSection(series, `series-${this.data.series.indexOf(series)}`, this.data.threshold, (index) => {
      address.record({ run: [this.names.get(series) ?? "", String(index + 1)] }, this.chosen === series ? "replace" : "push");
      this.choose(series, index);
    });
    this.sections.set(series, made);
    return made;
  }

  /**
   * @param {TrendSeries | undefined} series
   * @param {number} index
   */
  choose(series, index) {
    if (this.chosen) this.sectionOf(this.chosen).show(null);
    this.chosen = series;
    if (series) this.sectionOf(series).show(index);
  }

  /** @param {string[]} values The name of a series, and the number of a run. */
  restore([name, run]) {
    const series = this.data.series.find((each) => this.names.get(each) === name);
    this.choose(series, Number(run) - 1);
    this.draw();
    if (series) this.sectionOf(series).element.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} query */
  filter(query) {
    const found = matching(query, this.data.series, (series) => [series.name, series.verdict]);
    this.kept = this.data.series.filter((series) => found.has(series));
    this.shown = SERIES_AT_ONCE;
    this.draw();
  }

  draw() {
    const drawn = this.kept.filter((series, position) => position < this.shown || series === this.chosen);
    const more = () => {
      this.shown += SERIES_AT_ONCE;
      this.draw();
    };
    fill(this.element, drawn.map((series) => this.sectionOf(series).element), note(!drawn.length && "Nothing matches.",
      ...drawn.length < this.kept.length ? [`${commas(drawn.length)} of ${commas(this.kept.length)} `, el("button", { click: more }, "Show more")] : []));
  }
}

/** @param {TrendData} data */
function trendPage(data) {
  const { series, skipped } = data;
  const list = new SeriesList(data);
  const search = series.length > 1 && searchBox("Filter series", (query) => list.filter(query), "filter");
  address.watch("run", (values) => list.restore(values));
  return [pageHeader(data, series.length > 1 ? `${commas(series.length)} series` : series[0].name, search), el("main", {},
    factList([
      ["Series", series.length > 1 && tally(series.map((each) => each.verdict), ["regressed", "improved", "inconclusive", "unchanged"])],
      ["Runs", commas(series.reduce((sum, each) => sum + each.points.length, 0))],
      ["Threshold", `${Number((100 * data.threshold).toPrecision(6))}%`],
      ["Left out", skipped.length > 0 && counted(skipped.length, "run")],
    ]),
    series.length > 1 && el("section", { id: "answer" }, el("p", { class: "answer" }, data.text)),
    list.element,
    skipped.length > 0 && section("skipped", "Left out", [], new DataTable([
      textColumn("Path", (each) => each.path, "wrap"), textColumn("Reason", (each) => each.reason, "wrap")], skipped).element))];
}

pages.trend = trendPage;
