// The section of a report about a benchmark: which samples the page has, the cases, and the iterations.

/**
 * @param {ProcessData} shown
 * @param {OverviewData} data
 */
function caseTable(shown, data) {
  /** @param {CaseLaunch} launch */
  const name = ({ label, process: index = -1 }) => {
    const process = data.processes[index];
    return process === shown ? el("strong", { "aria-current": "true" }, label)
      : process ? el("button", { class: "link", click: () => chooseProcess(process, data) }, label) : label;
  };
  const table = new DataTable([
    { title: "Case", kind: "wide", key: (launch) => launch.label, cell: name },
    { title: "Process", kind: "number", cell: (launch) => String(launch.pid ?? "") },
    numberColumn("Iterations", (/** @type {CaseLaunch} */ launch) => launch.iterations),
    numberColumn("Per op", (/** @type {CaseLaunch} */ launch) => launch.nsPerOp, nanoseconds),
  ], data.cases, { sortBy: "Case", pageSize: 12 });
  const leftOut = data.caseCount - data.cases.filter(({ process }) => process !== undefined).length;
  const asked = address.values.get("process");
  return el("div", { id: "cases" }, table.element,
    leftOut > 0 && note(asked !== null && !processKeys(data).includes(asked) && badge("warning", `Process ${asked} is not in this page. `),
      `The page has no room for the samples of ${counted(leftOut, "case")}. --case or --pid gives them.`));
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
  const { measured } = process;
  const [scope, advice] = measured
    ? ["Only measured samples are in this page:", ` those of ${counted(measured.iterationCount, "iteration")}, without start-up, warm-up and overhead.`]
    : ["All samples are in this page,", " start-up and warm-up too. `--benchmark` keeps only those of the measured iterations."];
  return data.caseCount > 0 && section("benchmark", "Benchmark", [], el("p", { class: "scope" }, el("strong", {}, scope), withCode(advice)),
    caseTable(process, data), measured && iterationTable(measured));
});
