// The summary of a batch: what needs attention first.

/**
 * The path is text from a file, so it is never let be a URL of its own.
 * @param {string | null | undefined} path Relative to the page.
 * @param {string} text
 */
function fileLink(path, text, view = "") {
  return path ? el("a", { href: `./${path.split("/").map(encodeURIComponent).join("/")}${view}` }, text) : text;
}

/**
 * @template Row
 * @param {string} title
 * @param {string} text
 * @param {(row: Row) => string | null | undefined} pathOf
 * @returns {Column<Row>}
 */
function fileColumn(title, text, pathOf) {
  return { title, key: (row) => (pathOf(row) ? 1 : null), cell: (row) => pathOf(row) && fileLink(pathOf(row), text) };
}

/** @param {number} ratio */
function asChange(ratio) {
  return ratio >= 10 ? `x${ratio.toFixed(1)}` : `${ratio >= 1 ? "+" : ""}${((ratio - 1) * 100).toFixed(1)}%`;
}

/**
 * @template Row
 * @param {string} id
 * @param {string} title
 * @param {Column<Row>[]} columns The empty ones are left out.
 * @param {Row[]} rows
 */
function batchSection(id, title, columns, rows) {
  const table = new DataTable(columns.filter((column) => rows.some((row) => (column.key?.(row) ?? null) !== null)), rows, { pageSize: 20 });
  const search = searchBox(`Filter ${title.toLowerCase()}`, (query) =>
    table.search(query, (row) => columns.map((column) => column.key?.(row)).filter((key) => typeof key === "string")), id);
  return rows.length > 0 && section(id, title, [search], table.element);
}

/** @param {BatchPair[]} pairs */
function pairSection(pairs) {
  /** @param {BatchPair} pair */
  const outcome = (pair) => pair.verdict ?? (!pair.compare.traces ? "only in the base" : !pair.base.traces ? "not in the base" : "failed");
  return batchSection("pairs", "Benchmarks", [
    { title: "Benchmark", kind: "wrap", key: (pair) => pair.name, cell: (pair) => fileLink(pair.page, pair.name) },
    { title: "Verdict", key: outcome, cell: (pair) => verdictBadge(pair.verdict) ?? outcome(pair) },
    numberColumn("Slowdown", (pair) => (pair.verdict === "regressed" ? pair.slowdown : null), (slowdown) => asChange(1 + slowdown)),
    numberColumn("Base", (pair) => pair.base.ns_per_op, nanoseconds),
    numberColumn("Compare", (pair) => pair.compare.ns_per_op, nanoseconds),
    { ...numberColumn("Whole run", (/** @type {BatchPair} */ pair) => pair.ratio, asChange), spare: true },
    { title: "Method", kind: "wrap", key: (pair) => pair.method ?? pair.error ?? pair.page_error ?? null, cell: (pair) => [
      pair.method && el("div", {}, pair.method, pair.method_ratio !== null && ` ${asChange(pair.method_ratio)}`),
      el("div", { class: "faint" }, pair.error ?? pair.page_error ?? pair.method_change)] },
    fileColumn("Diff", "JSON", (pair) => pair.diff),
  ], pairs);
}

/**
 * @param {BatchTrace[]} traces
 * @param {string} folder
 */
function traceSection(traces, folder) {
  const kinds = /** @type {const} */ ({ failed: "error", incomplete: "warning", ok: "info" });
  /** @param {BatchTrace} trace */
  const rank = (trace) => (trace.status === "failed" ? 0 : trace.verdict === "refuted" ? 1 : trace.status === "incomplete" ? 2 : 3);
  /** @param {BatchTrace} trace */
  const remarks = (trace) => [trace.error, trace.page_error, trace.reason, trace.missing].filter(Boolean).join("; ").replaceAll(`${trace.path}: `, "") || null;
  return batchSection("traces", "Traces", [
    { title: "Trace", kind: "wrap", key: (trace) => trace.path, cell: (trace) => fileLink(trace.page, trace.path.slice(folder.length)) },
    { title: "Status", key: (trace) => trace.status, cell: (trace) => badge(kinds[trace.status], trace.status) },
    { title: "Checks", key: (trace) => trace.verdict, cell: (trace) => (trace.verdict === "refuted" ? badge("error", "refuted") : trace.verdict) },
    numberColumn("Samples", (trace) => trace.samples),
    { ...numberColumn("Named", (/** @type {BatchTrace} */ trace) => (trace.samples ? (trace.named ?? 0) / trace.samples : null), (share) => percent(share, 1)), spare: true },
    { ...numberColumn("Per op", (/** @type {BatchTrace} */ trace) => trace.ns_per_op, nanoseconds), spare: true },
    textColumn("Hottest method", (trace) => trace.hottest, "wrap"),
    textColumn("Remarks", remarks, "wrap"),
    fileColumn("Report", "JSON", (trace) => trace.report),
  ], [...traces].sort((a, b) => rank(a) - rank(b)));
}

/**
 * @param {BatchTrace[]} traces
 * @param {string} folder
 */
function launchSection(traces, folder) {
  const rows = traces.flatMap((trace) => trace.cases.map((launch) => ({ ...launch, trace })));
  return batchSection("cases", "Cases", [
    { title: "Case", kind: "wrap", key: (row) => row.case, cell: (row) => fileLink(row.trace.page, row.case, row.pid === null ? "" : `#process=${row.pid}`) },
    numberColumn("Per op", (row) => row.ns_per_op, nanoseconds),
    numberColumn("Iterations", (row) => row.iterations),
    textColumn("Hottest method", (row) => row.hottest, "wrap"),
    textColumn("Trace", (row) => row.trace.path.slice(folder.length), "wrap"),
  ], rows);
}

/** @param {BatchData} data */
function pagesAdvice({ traces, pairs }) {
  const bare = [traces.some((trace) => trace.report && trace.page === undefined) && "trace", pairs.some((pair) => pair.diff && pair.page === undefined) && "pair"];
  return bare.some(Boolean) && el("p", { id: "no-pages", class: "note" },
    withCode(`With \`--pages\`, each ${bare.filter(Boolean).join(" and each ")} leads to a page of its own.`),
    " A second run reuses the reports. In a split batch, the shards make the pages of traces.");
}

/** @param {BatchData} data */
function batchPage(data) {
  const { traces, pairs } = data;
  const folder = commonFolder(traces.map((trace) => trace.path));
  return [pageHeader(data, counted(traces.length, "trace")), el("main", {},
    factList([
      ["Folder", folder],
      ["Shard", data.shardCount > 0 && `${data.shard} of ${data.shardCount}`],
      ["Benchmarks", tally(pairs.map((pair) => pair.verdict ?? "not compared"), ["regressed", "improved", "inconclusive", "unchanged", "not compared"])],
      ["Traces", tally(traces.map((trace) => trace.status), ["failed", "incomplete", "ok"])],
      ["Checks", tally(traces.map((trace) => trace.verdict), ["refuted", "inconclusive", "proved"])],
      ["Skipped", data.skipped > 0 && counted(data.skipped, "other file")],
    ]),
    pagesAdvice(data), pairs.length ? pairSection(pairs) : launchSection(traces, folder), traceSection(traces, folder))];
}

pages.batch = batchPage;
