// A diff of many benchmark cases: a table of them, over the comparison of the chosen one.

/** @param {DiffCase[]} cases */
function caseSections(cases) {
  const names = distinctNames(cases, ({ label }) => label ?? "");
  const first = cases.find(({ diff }) => diff);
  let chosen = first;
  const title = el("h2", { id: "case", tabindex: -1 });
  const comparison = el("div");
  /** @param {DiffCase | undefined} next */
  const show = (next) => {
    chosen = next;
    table.draw();
    fill(title, next?.label);
    fill(comparison, next?.diff && comparisonSections(next.diff));
  };
  /** @param {DiffCase} next */
  const choose = (next) => {
    address.visit({ case: names.get(next) ?? null, open: null, zoom: null });
    title.focus();
  };
  /** @type {DataTable<DiffCase>} */
  const table = new DataTable([
    { title: "Case", kind: "wide", key: (row) => row.label,
      cell: (row) => (row === chosen ? el("strong", { "aria-current": "true" }, row.label)
        : row.diff ? el("button", { class: "link", click: () => choose(row) }, row.label) : row.label) },
    { title: "Verdict", key: (row) => cases.indexOf(row), cell: ({ diff, remark }) => (diff ? verdictBadge(diff.verdict) : el("span", { class: "faint" }, remark)) },
    ...SIDE_NAMES.map((side, i) => numberColumn(side, (/** @type {DiffCase} */ row) => row.diff?.sides[i].nsPerOp ?? null, nanoseconds)),
    { title: "Change", kind: "number", key: (row) => row.diff?.whole.ratio ?? null, cell: (row) => row.diff?.whole.change },
    { title: "95% interval", kind: "number", spare: true, cell: (row) => el("span", { class: "faint" }, row.diff?.whole.interval) },
    cases.some(({ diff }) => diff?.cpu.change) &&
      { title: "CPU time", kind: "number", key: (row) => row.diff?.cpu.ratio ?? null, cell: (row) => row.diff?.cpu.change },
  ], cases, { sortBy: "Verdict", pageSize: 12 });
  const search = searchBox("Filter by case or verdict", (query) =>
    table.search(query, ({ label, diff, remark }) => [label, diff?.verdict ?? remark]), "cases");
  address.watch("case", ([name]) => show(cases.find((row) => row.diff && names.get(row) === name) ?? first));
  show(first);
  const counts = tally(cases.map(({ diff }) => diff?.verdict ?? "not compared"), ["regressed", "improved", "inconclusive", "unchanged", "not compared"]);
  return [section("cases", `${counted(cases.length, "case")}: ${counts}`, [search], table.element), title, comparison];
}
