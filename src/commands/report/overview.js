// The report and rejit pages.

/** @type {Record<string, string>} */
const SAMPLERS = { eventpipe: "EventPipe", etw_timer: "ETW timer", etw_pmc: "ETW counter", perf: "perf" };

/**
 * @param {OverviewData} data
 * @param {ProcessData} [process]
 */
function overviewFacts({ trace, filters, counter }, process) {
  /** @param {(string | number | false | null | undefined)[]} parts */
  const join = (...parts) => parts.filter(Boolean).join(" · ");
  const basis = process?.tieringBasis === "inferred" ? " (inferred)" : "";
  return factList([
    ["Process", process && el("span", { title: process.commandLine }, process.label)],
    ["Runtime", process?.managed && join(`.NET${process.framework ? " Framework" : ""} ${process.runtime ?? "(version unknown)"}`, process.arch)],
    ["Tiering", process?.managed && el("span", { title: process.tieringEvidence.join("; ") }, process.tiering + basis)],
    ["Trace", el("span", { title: join(trace.path, trace.start_time) }, join(trace.format, duration(trace.duration_ms),
      !trace.complete && "incomplete", trace.events_lost && `${counted(trace.events_lost, "event")} lost`))],
    ["Sampler", trace.sample_source && join(SAMPLERS[trace.sample_source], /perf|pmc/.test(trace.sample_source) && counter,
      trace.sample_interval_ms && `every ${duration(trace.sample_interval_ms)}`)],
    ["Samples", process && (process.samples ? join(commas(process.samples), weightUnit && `weighing ${weighed(process.total)}`, `${percent(process.named, process.total)} named`) : "none")],
    ["JIT wall time", process && process.jit.timed > 0 && join(duration(process.jit.total_ms), counted(process.jit.timed, "compilation"))],
    ["Benchmark", process && join(process.benchmark, process.nsPerOp && `${nanoseconds(process.nsPerOp)} per op`)],
    ["Filters", Object.entries(filters).filter(([, value]) => value !== null).map(([name, value]) => `--${name} ${value}`).join(" ")],
  ]);
}

/**
 * @param {Frames} frames
 * @param {MethodTable} methods
 * @returns {FlameSource}
 */
function tierSource(frames, methods) {
  /** @param {number} id */
  const frame = (id) => frames.get(id) ?? { subject: 0, tier: NO_TIER, name: "", module: null, area: undefined };
  return {
    name: (id) => frame(id).name,
    searchTexts: (id) => {
      const { name, module, tier, area } = frame(id);
      return area ? [name, module, areaLabel(area), ...tierTexts(tier)] : [name];
    },
    look: (node) => TIER_LOOKS[frame(node.frame).tier],
    opener: (id) => methods.opener(frame(id).subject),
    wholeWeights: () => methods.wholeWeights(),
    describe: (node, root) => {
      const { tier, module } = frame(node.frame);
      return [tier !== NO_TIER && tierChip(tier), module && el("span", { class: "faint spare" }, module),
        el("span", {}, `${weighedSamples(node.value)} (${percent(node.value, root.value)})`,
          node !== root && node.frame !== FRAME_MERGED && `, ${weighed(selfOfNode(node))} self`)];
    },
  };
}

/**
 * @param {ProcessData} process
 * @param {MethodTable} methods
 */
function sequenceSection(process, methods) {
  const total = process.sequences.reduce((sum, row) => sum + row.methods, 0);
  /** @type {DataTable<ProcessData["sequences"][number]>} */
  const table = new DataTable([
    numberColumn("Methods", (row) => row.methods),
    { title: "Share", kind: "number", cell: (row) => percent(row.methods, total) },
    { title: "Sequence", kind: "wide", cell: (row) => el("button", { class: "plain", click: () => methods.narrow(row.sequence) }, sequenceChips(row.sequence)) },
  ], process.sequences, { pageSize: 12 });
  return total > 0 && section("sequences", "Sequences of versions", [el("span", { class: "faint" }, "Choose one to list its methods")], table.element);
}

/**
 * @param {ProcessData} process
 * @param {Counts} counts
 */
function gapTable(process, { gaps, running }) {
  const rows = [...process.gaps, "no stack was recorded"]
    .map((where, i) => ({ where, weight: gaps[i] })).filter(({ weight }) => weight);
  const title = weightUnit ? "Weight" : "Samples";
  return rows.length === 0 ? note("There are none.") : new DataTable([
    numberColumn(title, (row) => row.weight, weighed),
    { title: "Share", kind: "number", cell: (row) => percent(row.weight, running) },
    textColumn("Where", (row) => row.where, "wide"),
  ], rows, { sortBy: title, pageSize: 8 }).element;
}

/**
 * @param {ProcessData} process
 * @param {Frames} frames
 */
function tierLegend({ flame, flameWithWaits }, frames) {
  const tiers = new Set([flame, flameWithWaits].flatMap((graph) =>
    graph?.nodes.filter((_, i) => i % 4 === 1).map((frame) => frames.get(frame)?.tier)));
  return el("p", { class: "legend" }, Object.entries(TIER_LOOKS).filter(([tier]) => tiers.has(tier))
    .map(([tier, look]) => legendItem(look, tier, look.tag !== tier && el("span", { class: "faint" }, look.tag))));
}

/** The sections of one process, and which of its samples they count. */
class ProcessView {
  /**
   * @param {OverviewData} data
   * @param {ProcessData} process
   * @param {Frames} frames
   */
  constructor(data, process, frames) {
    this.data = data;
    this.process = process;
    this.counts = rangeCounts(data, process, null);
    this.methods = new MethodTable(data, process, frames, this.counts,
      (subject) => this.flame.opener((frame) => frames.get(frame)?.subject === subject));
    /** @type {FlameGraph} */
    this.flame = new FlameGraph(tierSource(frames, this.methods), this.counts.flame, ([weight]) => weight);
    this.areas = el("div");
    this.gaps = el("div");
    this.unnamed = note();
    /** @type {HTMLElement[]} One in the heading of each section that follows the range. */
    this.rangeLabels = [];

    const onlyWaits = process.waiting > 0 && process.waiting === process.total;
    this.waitsLabel = el("span");
    this.waits = el("input", { type: "checkbox", checked: onlyWaits, change: () => {
      address.record({ waits: this.waits.checked === onlyWaits ? null : String(this.waits.checked) });
      this.show();
    } });
    address.watch("waits", ([value = String(onlyWaits)]) => {
      this.waits.checked = value === "true";
      this.show();
    });

    const sampled = process.total > 0;
    const leftOut = process.methodCount - process.methods.length;
    const timeline = process.timeline.buckets.length > 0 && this.timelineSection();
    const areas = sampled && this.following("areas", "Where the time went", [], this.areas);
    const graph = sampled && this.following("flame", "Flame graph", [process.waiting > 0 && el("label", {}, this.waits, this.waitsLabel), ...this.flame.controls],
      this.flame.elements, tierLegend(process, frames), note(FLAME_KEYS));
    const table = process.methodCount > 0 && this.following("methods", "Methods", this.methods.controls, this.unnamed, this.methods.table.element,
      process.waiting > 0 && note("Inclusive counts, callers and callees always have the samples in blocking calls."),
      leftOut > 0 && note(`The page leaves out ${counted(leftOut, "method")} with the fewest samples. --method lists others, and --json all.`));
    const gaps = this.counts.gaps.some(Boolean) && this.following("gaps", "Samples without a method name", [], this.gaps);
    const sequences = sequenceSection(process, this.methods);
    this.sections = data.view === "rejit" ? [timeline, sequences, table, graph] : [timeline, areas, graph, table, gaps, sequences];
    this.show();
  }

  timelineSection() {
    const timeline = new Timeline(this.process.timeline, this.data.tiers);
    const chooser = this.process.slices.edges.length > 2 && new RangeChooser(this.process, this.process === this.data.processes[0], timeline, (range, label) => {
      this.counts = rangeCounts(this.data, this.process, range);
      for (const element of this.rangeLabels) fill(element, label);
      this.show();
    });
    return section("timeline", "Tiering timeline", [chooser && chooser.controls], warmUpSentence(this.process), timeline.elements, chooser && chooser.element);
  }

  /** @type {typeof section} */
  following(id, title, controls, ...children) {
    const element = section(id, title, controls, ...children);
    const label = el("span", { class: "range" });
    this.rangeLabels.push(label);
    element.querySelector("h2")?.append(label);
    return element;
  }

  show() {
    const { counts } = this;
    fill(this.areas, areaElements(this.data, counts));
    fill(this.gaps, gapTable(this.process, counts));
    const unnamed = counts.gaps.reduce((sum, weight) => sum + weight, 0);
    fill(this.unnamed, this.data.view === "report" && unnamed > counts.running / 100 && [
      `${percent(unnamed, counts.running)} of the samples have no method name, and so no row here.`,
      el("button", { class: "link", click: () => this.gaps.parentElement?.scrollIntoView() }, "Show them")]);
    fill(this.waitsLabel, `Include ${weighedSamples(counts.waiting)} in blocking calls`);
    // An opened method asks the graph for its frames, and a search in the graph asks the table for its counts.
    this.methods.counts = counts;
    this.methods.withWaiting = this.waits.checked;
    this.flame.show((this.waits.checked && counts.flameWithWaits) || counts.flame, ([weight]) => weight);
    this.methods.table.refresh();
  }
}

/**
 * What the address calls each process.
 * @param {OverviewData} data
 */
function processKeys(data) {
  return [...distinctNames(data.processes, (process) => String(process.pid)).values()];
}

/**
 * Shows another process. What was typed stays.
 * @param {ProcessData} process
 * @param {OverviewData} data
 */
function chooseProcess(process, data) {
  address.visit({ process: processKeys(data)[data.processes.indexOf(process)], range: null, waits: null, zoom: null, sequence: null, open: null });
}

/** @param {OverviewData} data */
function overviewPage(data) {
  weightUnit = data.weightUnit;
  const frames = readFrames(data);
  const main = el("main");
  /** @param {ProcessData} [process] */
  const show = (process) => fill(main, overviewFacts(data, process),
    findingList(data.findings.filter(({ pid }) => pid === null || !process || pid === process.pid)),
    process && processPanels.flatMap((panel) => panel(process, data)),
    process && new ProcessView(data, process, frames).sections,
    data.processesLeftOut > 0 && note(`The page leaves out ${counted(data.processesLeftOut, "quieter process", "quieter processes")}. --pid picks one.`));
  const pids = processKeys(data);
  const chooser = el("select", { "aria-label": "Process", change: () => chooseProcess(data.processes[chooser.selectedIndex], data) },
    data.processes.map((process) => el("option", {}, `${process.label}, ${weighedSamples(process.total)}`)));
  address.watch("process", ([pid]) => show(data.processes[(chooser.selectedIndex = Math.max(pids.indexOf(pid), 0))]));
  show(data.processes[0]);
  return [pageHeader(data, traceTitle(data.trace.path), data.processes.length > 1 && chooser), main];
}

pages.report = pages.rejit = overviewPage;
