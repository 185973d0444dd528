// The page of `startup`: the answer, the phases, and the causes with their methods.

/** @typedef {JittedMethod & {cause: StartupCause}} CausedMethod */

/**
 * @template {JitCost} Row
 * @param {Row[]} rows
 * @returns {(Column<Row> | false)[]}
 */
function jitCostColumns(rows) {
  return [
    rows.some((row) => row.samples !== null) && numberColumn(weightUnit ? "Weight" : "Samples", (row) => row.samples, weighed),
    rows.some((row) => row.jit !== null) && numberColumn("JIT time", (row) => row.jit, duration),
  ];
}

/** @param {CausePart} part */
function partCost({ count, samples, jit }) {
  return [counted(count, "method"), samples === null ? duration(jit) : weighedSamples(samples)].filter(Boolean).join(", ");
}

/** @param {CausedMethod} method */
function jittedDetail({ name, module, tier, load, cause, detail, caller, remedy }) {
  const advice = remedy === undefined ? null : cause.remedies[remedy].text;
  return el("div", {}, detailHead(name, undefined),
    factList([["Module", module], ["First version", tierChip(tier)], ["Loaded", moment(load)],
      ["Why it was jitted", `${cause.meaning}${detail ? `: ${detail}` : ""}`], ["Called by", caller && nameElement(caller)]]),
    advice && el("p", { class: "advice" }, el("strong", {}, "Try: "), withCode(advice)));
}

/** @param {StartupCause} cause */
function causedMethods(cause) {
  return cause.methods.map((method) => ({ ...method, cause }));
}

/** @param {StartupCause} cause */
function causeDetail(cause) {
  const methods = causedMethods(cause);
  const modules = cause.modules.slice(0, 8).map(({ text, count }) => `${text ?? "unknown"} (${commas(count)})`).join(", ");
  const table = new DataTable([
    methodColumn(),
    methods.some((method) => method.detail) && textColumn("Detail", (method) => method.detail, "wrap"),
    ...jitCostColumns(methods),
  ], methods, { pageSize: 10, detail: jittedDetail, inAddress: [cause.cause, (method) => method.name] });
  address.restore();
  return el("div", { class: "cause" },
    el("p", { class: "advice" }, el("strong", {}, "In "), modules, cause.modules.length > 8 && ` and ${commas(cause.modules.length - 8)} more`),
    cause.remedies.map((remedy) => (remedy.text
      ? el("p", { class: "advice" }, el("strong", {}, `Try, for ${partCost(remedy)}: `), withCode(remedy.text))
      : cause.cause !== "unknown" && el("p", { class: "advice faint" }, `No remedy is known for ${partCost(remedy)}.`))),
    methods.length > 0 && table.element,
    cause.count > methods.length && note(`The page leaves out the cheapest ${counted(cause.count - methods.length, "method")}. --json lists all.`));
}

/** @param {StartupCause[]} causes */
function causeSection(causes) {
  const table = new DataTable([
    { title: "Cause", kind: "wide", cell: ({ cause, meaning }) => el("span", { class: "clipped" }, cause, el("span", { class: "faint" }, ` ${meaning}`)) },
    numberColumn("Methods", (/** @type {StartupCause} */ cause) => cause.count),
    { title: "Share", kind: "number", cell: (cause) => cause.share },
    ...jitCostColumns(causes),
  ], causes, { detail: causeDetail, inAddress: ["cause", (cause) => cause.cause] });
  return causes.length > 0 && section("causes", "Why methods were jitted", [], table.element);
}

/** @param {StartupCause[]} causes */
function jittedSection(causes) {
  const methods = causes.flatMap(causedMethods);
  const table = new DataTable([
    methodColumn(),
    textColumn("Cause", (/** @type {CausedMethod} */ method) => method.cause.cause),
    { ...numberColumn("Loaded", (/** @type {CausedMethod} */ method) => method.load, moment), ascending: true },
    ...jitCostColumns(methods),
  ], methods, { sortBy: "Loaded", pageSize: 15, detail: jittedDetail, inAddress: ["open", (method) => method.name] });
  const search = searchBox("Filter by name or cause", (query) =>
    table.search(query, (method) => [method.name, method.module, method.cause.cause, method.detail]), "filter");
  const leftOut = causes.reduce((sum, cause) => sum + cause.count, 0) - methods.length;
  return methods.length > 0 && section("methods", "Jitted methods", [search], table.element,
    leftOut > 0 && note(`The page leaves out the cheapest ${counted(leftOut, "method")}. --method lists others, and --json all.`));
}

/**
 * @param {StartupData} data
 * @param {StartupProcess} [process]
 */
function startupSections({ trace, findings, processesLeftOut }, process) {
  return [
    factList([
      ["Process", process && el("span", { title: process.commandLine }, process.label)],
      ["Runtime", process && `.NET${process.framework ? " Framework" : ""} ${process.runtime ?? "(version unknown)"}`],
      ["Trace", el("span", { title: trace.path }, [trace.format, duration(trace.duration_ms)].filter(Boolean).join(" · "))],
    ]),
    el("section", { id: "answer", "aria-label": "Answer" },
      el("p", { class: "answer" }, process?.answer ?? "No selected process is known to have run .NET."),
      process?.incomplete && el("p", {}, badge("warning", "The list may be incomplete:"), ` ${process.incomplete}.`),
      note(process?.leftOut)),
    findingList(findings.filter(({ pid }) => pid === null || !process || pid === process.pid)),
    ...(process && !process.nativeAot ? [phaseSection(process), causeSection(process.causes), jittedSection(process.causes)] : []),
    processesLeftOut > 0 && note(`The page leaves out ${counted(processesLeftOut, "process", "processes")}. --pid picks one.`),
  ];
}

/** @param {StartupData} data */
function startupPage(data) {
  weightUnit = data.weightUnit;
  const main = el("main");
  const names = [...distinctNames(data.processes, (process) => String(process.pid)).values()];
  const show = () => fill(main, startupSections(data, data.processes[chooser.selectedIndex]));
  const chooser = el("select", {
    "aria-label": "Process",
    change: () => address.visit({ process: names[chooser.selectedIndex], cause: null, open: null }),
  }, data.processes.map((process) => el("option", {}, process.label)));
  address.watch("process", ([name]) => {
    chooser.selectedIndex = Math.max(names.indexOf(name), 0);
    show();
  });
  show();
  return [pageHeader(data, traceTitle(data.trace.path), data.processes.length > 1 && chooser), main];
}

pages.startup = startupPage;
