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
    ["JIT time", process && process.jit.timed > 0 && join(duration(process.jit.total_ms), counted(process.jit.timed, "compilation"))],
    ["Benchmark", process && join(process.benchmark, process.nsPerOp && `${nanoseconds(process.nsPerOp)} per op`)],
    ["Filters", Object.entries(filters).filter(([, value]) => value !== null).map(([name, value]) => `--${name} ${value}`).join(" ")],
  ]);
}

/**
 * @param {Frames} frames
 * @param {(subject: number) => (() => void) | undefined} opener
 * @returns {FlameSource}
 */
function tierSource(frames, opener) {
  /** @param {number} id */
  const frame = (id) => frames.get(id) ?? { subject: 0, tier: NO_TIER, name: "", module: null };
  return {
    name: (id) => frame(id).name,
    searchTexts: (id) => [frame(id).name, frame(id).module, ...tierTexts(frame(id).tier)],
    look: (node) => TIER_LOOKS[frame(node.frame).tier],
    opener: (id) => opener(frame(id).subject),
    describe: (node, root) => {
      const { tier, module } = frame(node.frame);
      const self = node.children.reduce((rest, child) => rest - child.value, node.value);
      return [tier !== NO_TIER && tierChip(tier), module && el("span", { class: "faint" }, module),
        el("span", {}, `${weighedSamples(node.value)} (${percent(node.value, root.value)})`,
          node !== root && node.frame !== FRAME_MERGED && `, ${weighed(self)} self`)];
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

/** @param {ProcessData} process */
function gapSection({ gaps, noStack, total, waiting }) {
  /** @type {ProcessData["gaps"]} */
  const rows = noStack ? [...gaps, ["no stack was recorded", noStack]] : gaps;
  const title = weightUnit ? "Weight" : "Samples";
  const table = new DataTable([
    numberColumn(title, (row) => row[1], weighed),
    { title: "Share", kind: "number", cell: (row) => percent(row[1], total - waiting) },
    textColumn("Where", (row) => row[0], "wide"),
  ], rows, { sortBy: title, pageSize: 8 });
  return rows.length > 0 && section("gaps", "Samples without a method name", [], table.element);
}

/**
 * @param {OverviewData} data
 * @param {ProcessData} process
 * @param {Frames} frames
 */
function processSections(data, process, frames) {
  const onlyWaits = process.waiting > 0 && process.waiting === process.total;
  /** @type {(withWaits: boolean) => [FlameData, Weigher]} */
  const samples = (withWaits) => [(withWaits && process.flameWithWaits) || process.flame, ([running, waiting]) => running + waiting];
  /** @type {MethodTable} */
  const methods = new MethodTable(data, process, frames, (subject) => flame.opener((frame) => frames.get(frame)?.subject === subject));
  const flame = new FlameGraph(tierSource(frames, (subject) => methods.opener(subject)), ...samples(onlyWaits));
  methods.countWaits(onlyWaits);
  /** @param {boolean} withWaits */
  const count = (withWaits) => {
    flame.show(...samples(withWaits));
    methods.countWaits(withWaits);
  };

  const tiers = new Set([process.flame, process.flameWithWaits].flatMap((graph) =>
    graph?.nodes.filter((_, i) => i % 4 === 1).map((frame) => frames.get(frame)?.tier)));
  const legend = el("p", { class: "legend" }, Object.entries(TIER_LOOKS).filter(([tier]) => tiers.has(tier))
    .map(([tier, look]) => legendItem(look, tier, look.tag !== tier && el("span", { class: "faint" }, look.tag))));
  const waits = process.waiting > 0 && checkbox(`Include ${weighedSamples(process.waiting)} in blocking calls`, onlyWaits, count);
  const graph = process.total > 0 && section("flame", "Flame graph", [waits, ...flame.controls],
    flame.elements, legend, note(FLAME_KEYS));
  const timeline = process.timeline.buckets.length > 0 && section("timeline", "Tiering timeline", [],
    warmUpSentence(process), new Timeline(process.timeline, data.tiers).elements);
  const leftOut = process.methodCount - process.methods.length;
  const table = process.methodCount > 0 && section("methods", "Methods", methods.controls, methods.table.element,
    process.waiting > 0 && note("Inclusive counts, callers and callees always have the samples in blocking calls."),
    leftOut > 0 && note(`The page leaves out ${counted(leftOut, "method")} with the fewest samples. --method lists others, and --json all.`));
  const sequences = sequenceSection(process, methods);
  return data.view === "rejit" ? [timeline, sequences, table, graph] : [timeline, graph, table, gapSection(process), sequences];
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
    process && processSections(data, process, frames),
    data.processesLeftOut > 0 && note(`The page leaves out ${counted(data.processesLeftOut, "quieter process", "quieter processes")}. --pid picks one.`));
  const chooser = el("select", { "aria-label": "Process", change: () => show(data.processes[chooser.selectedIndex]) },
    data.processes.map((process) => el("option", {}, `${process.label}, ${weighedSamples(process.total)}`)));
  show(data.processes[0]);
  return [pageHeader(data, fileName(data.trace.path), data.processes.length > 1 && chooser), main];
}

pages.report = pages.rejit = overviewPage;
