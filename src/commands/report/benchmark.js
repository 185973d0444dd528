// The section of a report about a benchmark: which samples the page has, the cases, and the iterations.

/**
 * @param {ProcessData} shown
 * @param {OverviewData} data
 */
function caseTable(shown, data) {
  const rows = data.processes.flatMap((process) => (process.measured ? [process.measured.label] : process.cases ?? []).map((label) => ({ label, process })));
  /** @typedef {typeof rows[number]} Row */
  const measured = rows.some(({ process }) => process.measured);
  /** @param {Row} row */
  const name = ({ label, process }) => (process === shown
    ? el("strong", { "aria-current": "true" }, label)
    : el("button", { class: "link", click: () => chooseProcess(process, data) }, label));
  const table = new DataTable([
    { title: "Case", kind: "wide", key: (row) => row.label, cell: name },
    { title: "Process", kind: "number", cell: (row) => String(row.process.pid ?? "") },
    measured && numberColumn("Iterations", (/** @type {Row} */ row) => row.process.measured?.iterationCount ?? null),
    measured && numberColumn("Samples", (/** @type {Row} */ row) => row.process.samples),
    measured && numberColumn("Per op", (/** @type {Row} */ row) => row.process.nsPerOp ?? null, nanoseconds),
  ], rows, { sortBy: "Case" });
  return rows.length > 0 && el("div", { id: "cases" }, table.element);
}

/** @param {NonNullable<ProcessData["measured"]>} measured */
function iterationTable({ iterations, iterationCount }) {
  const slowest = Math.max(...iterations.map(({ nsPerOp }) => nsPerOp ?? 0));
  const rows = iterations.map((iteration, i) => ({ ...iteration, number: i + 1 }));
  /** @typedef {typeof rows[number]} Row */
  const table = new DataTable([
    { ...numberColumn("Iteration", (/** @type {Row} */ row) => row.number), ascending: true },
    { title: "Start", kind: "number", cell: (row) => moment(row.start) },
    numberColumn("Time", (/** @type {Row} */ row) => row.time, duration),
    { title: "Per op", kind: "number", key: (row) => row.nsPerOp,
      cell: ({ nsPerOp }) => nsPerOp !== null && [el("span", { class: "bar" }, el("span", { class: "length", style: `width:${(100 * nsPerOp) / slowest}%` })),
        el("span", { class: "share" }, nanoseconds(nsPerOp))] },
    { title: "Samples", kind: "number", key: (row) => row.samples, cell: (row) => [row.samplesLost && badge("warning", "some lost: "), commas(row.samples)] },
    rows.some((row) => row.compiled) && numberColumn("Compiled", (/** @type {Row} */ row) => row.compiled),
    { title: "By tier", cell: (row) => tierSplit(row.byTier) },
  ], rows, { sortBy: "Iteration", pageSize: 10 });
  return rows.length > 0 && el("div", { id: "iterations" }, table.element,
    iterationCount > rows.length && note(`The page leaves out the last ${counted(iterationCount - rows.length, "iteration")}. --json lists all.`));
}

processPanels.push((process, data) => {
  const { measured, cases = [] } = process;
  const table = caseTable(process, data);
  const [scope, advice] = measured
    ? ["Only measured samples are in this page:", ` those of ${counted(measured.iterationCount, "iteration")}, without start-up, warm-up and overhead.`]
    : cases.length ? ["All samples are in this page,", " start-up and warm-up too. `--benchmark` keeps only those of the measured iterations."]
      : ["This process measured no case.", ""];
  return table && section("benchmark", "Benchmark", [], el("p", { class: "scope" }, el("strong", {}, scope), withCode(advice)),
    table, measured && iterationTable(measured));
});
