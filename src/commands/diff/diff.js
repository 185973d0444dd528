// The page of a diff. A frame takes the colour of its method's verdict, so noise stays grey.

const SIDE_NAMES = ["Base", "Compare"];
const NOT_JUDGED = "not judged";

/** @type {Record<string, Look>} */
const CHANGE_LOOKS = {
  "Slower by half or more": { colour: "#f58a3a", tag: "▲" },
  Slower: { colour: "#fac492", tag: "▲" },
  Faster: { colour: "#b0d6f8", tag: "▼" },
  "Faster by a third or more": { colour: "#62adf0", tag: "▼" },
  Moved: { colour: "#d9cdf7", tag: "⇄" },
  Inconclusive: { colour: "#e4e0cf", tag: "?", pattern: "hatched" },
  "Unchanged, too small, or not judged": { colour: "#d5d9df", tag: "" },
};

/**
 * @param {DiffMethod | undefined} method
 * @param {DiffSide[]} sides
 */
function changeLook(method, sides) {
  const [muchSlower, slower, faster, muchFaster, moved, inconclusive, unchanged] = Object.values(CHANGE_LOOKS);
  const ratio = method?.ratio ?? 1;
  if (method?.verdict === "moved") return moved;
  if (method?.verdict !== "regressed" && method?.verdict !== "improved") {
    const matters = method?.sides.some((side, i) => side && side.self >= sides[i].samples / 100);
    return matters && method?.verdict === "inconclusive" ? inconclusive : unchanged;
  }
  const look = method.verdict === "regressed" ? (ratio >= 1.5 ? muchSlower : slower) : ratio <= 2 / 3 ? muchFaster : faster;
  return { ...look, tag: `${look.tag} ${method.change}` };
}

/** @param {number} samples */
function meanCount(samples) {
  return samples < 10 && samples % 1 ? samples.toFixed(1) : commas(samples);
}

/** @param {Verdict} verdict */
function verdictBadge(verdict) {
  const kinds = /** @type {const} */ ({ regressed: "error", improved: "good", inconclusive: "unsure", unchanged: "info" });
  return verdict === "moved" ? el("span", { class: "badge moved" }, verdict) : verdict && badge(kinds[verdict], verdict);
}

/** @param {Record<string, number>} byTier */
function tierSplit(byTier) {
  /** @type {TierParts} */
  const parts = Object.keys(TIER_LOOKS).map((tier) => [tier, byTier[tier] ?? 0]);
  const [tier, samples] = parts.reduce((a, b) => (b[1] > a[1] ? b : a));
  return samples > 0 && el("span", {}, tierBar(parts), el("span", {}, `${percent(samples, sumOf(parts))} ${tier}`));
}

/**
 * @template Side
 * @param {(Side | null)[]} sides
 * @param {[title: string, kind: string, cell: (side: Side, index: number) => Child][]} columns
 */
function sidesTable(sides, columns) {
  const shown = columns.filter(([, , cell]) => sides.some((side, i) => side && cell(side, i)));
  return el("table", { class: "sides" },
    el("tr", {}, el("td"), shown.map(([title, kind]) => el("th", { scope: "col", class: kind }, title))),
    sides.map((side, i) => el("tr", {}, el("th", { scope: "row" }, SIDE_NAMES[i]),
      side ? shown.map(([, kind, cell]) => el("td", { class: kind }, cell(side, i))) : el("td", { class: "faint", colspan: shown.length }, "not listed"))));
}

/**
 * @param {DiffSide} side
 * @param {number | null | undefined} cost
 */
function costText({ unit }, cost) {
  return cost === null || cost === undefined ? "" : unit === "ns" && cost ? nanoseconds(cost) : meanCount(cost);
}

/** @param {Comparison} data */
function costName({ perOperation, sides }) {
  return perOperation ? "time for an operation" : sides[0].unit ? "weight of the mean run" : "samples of the mean run";
}

/** @param {Change} change */
function changeText({ change, interval }) {
  return change && interval ? `${change} (${interval})` : change;
}

/**
 * As in the text, a row without a verdict of its own has no interval, which would be read as one.
 * @param {Change} row
 * @returns {Change}
 */
function shownChange(row) {
  return row.verdict && row.verdict !== "moved" ? row : { ...row, interval: "", pValue: null };
}

/** @param {Change} change */
function whyUndecided({ reason, runsNeeded }) {
  return [reason, runsNeeded && `about ${counted(runsNeeded, "run")} a side would decide`].filter(Boolean).join("; ");
}

/**
 * @param {Comparison} data
 * @param {DiffMethod} method
 * @param {(() => void) | undefined} showFlame
 */
function diffDetail(data, method, showFlame) {
  const group = data.groups[method.group ?? -1];
  const change = shownChange(method);
  return el("div", {}, detailHead(method.name, showFlame),
    el("div", { class: "scroll" }, sidesTable(method.sides, [
      ["Self", "number", (side) => meanCount(side.self)],
      [data.perOperation ? "Per op" : "Weight", "number", (side, i) => data.sides[i].unit && costText(data.sides[i], side.cost)],
      ["With callees", "number", (side, i) => costText(data.sides[i], side.inclusive)],
      ["Bytes", "number", (side) => side.size !== null && commas(side.size)],
      ["Self by tier", "", (side) => tierSplit(side.byTier)],
      ["Versions", "rest", (side) => sequenceChips(side.sequence, true)],
    ])),
    factList([
      ["Module", method.module],
      ["Raw change", method.raw ?? changeText(change)],
      ["Scaled change", method.raw !== undefined && changeText(change)],
      ["Corrected p-value", change.pValue?.toPrecision(2)],
      ["Code", method.code ?? "unknown"],
      ["Why no verdict", !group && whyUndecided(method)],
      [`Judged with others, for ${group?.cause}`, group && [verdictBadge(group.verdict), ` ${changeText(group)} together`]],
      ["Also changed", method.alsoChanged],
    ]),
    codeComparison(data, method));
}

/**
 * @template {CostChange} Row
 * @param {Comparison} data
 * @param {Row[]} rows
 * @returns {(Column<Row> | false)[]}
 */
function changeColumns({ sides }, rows) {
  const order = new Map(rows.map((row, i) => [row, i]));
  return [
    { title: "Verdict", key: (row) => order.get(row) ?? null,
      cell: (row) => verdictBadge(row.verdict) ?? el("span", { class: "faint", title: row.reason }, NOT_JUDGED) },
    ...SIDE_NAMES.map((title, side) => numberColumn(title, (/** @type {Row} */ row) => row.sides[side]?.cost ?? null, (cost) => costText(sides[side], cost))),
    rows.some(({ raw }) => raw) && { title: "Raw", kind: "number", spare: true, cell: (row) => el("span", { class: "faint" }, row.raw) },
    { title: "Change", kind: "number", key: (row) => row.ratio, cell: (row) => row.change },
    { title: "95% interval", kind: "number", cell: (row) => el("span", { class: "faint" }, shownChange(row).interval) },
  ];
}

/**
 * @param {Comparison} data
 * @param {(method: DiffMethod) => Node} detail
 */
function diffTable(data, detail) {
  return new DataTable([
    methodColumn(),
    ...changeColumns(data, data.methods),
    data.methods.some((method) => method.code) && { ...textColumn("Code", (/** @type {DiffMethod} */ method) => method.code), spare: true },
    data.methods.some((method) => method.alsoChanged)
      && { title: "Also changed", kind: "wrap", spare: true, key: (method) => method.alsoChanged || null,
        cell: (method) => el("div", { class: "two-lines", title: method.alsoChanged }, method.alsoChanged) },
  ], data.methods, { sortBy: "Verdict", detail, inAddress: ["open", (method) => method.name] });
}

/** @param {Comparison} data */
function areaSection(data) {
  const table = new DataTable([{ title: "Area", kind: "wide", cell: (area) => area.title }, ...changeColumns(data, data.areas)], data.areas);
  return data.areas.length > 0 && section("areas", "Outside managed code", [], table.element);
}

/**
 * @param {Comparison} data
 * @param {DataTable<DiffMethod>} methods
 */
function movedSection(data, methods) {
  /** @type {(name: string, index: number) => HTMLElement} */
  const member = (name, index) => {
    const method = data.methods.find((other) => other.group === index && other.name === name);
    return el("div", { class: "member", title: name },
      method ? el("button", { class: "plain opens", click: () => methods.reveal(method) }, nameElement(name)) : nameElement(name));
  };
  const table = new DataTable([
    { title: "Methods", kind: "wide", cell: (group) => group.members.map((name) => member(name, data.groups.indexOf(group))) },
    { title: "By", spare: true, cell: (group) => group.cause },
    ...changeColumns(data, data.groups),
  ], data.groups, { pageSize: 5 });
  return data.groups.length > 0 && section("moved", "Work that moved", [el("span", { class: "faint" }, "The methods of a row are judged together")], table.element);
}

/**
 * @param {Comparison} data
 * @param {DataTable<DiffMethod>} table
 * @returns {FlameSource & {method: (frame: number) => DiffMethod | undefined}}
 */
function changeSource(data, table) {
  const frames = new Map(data.frames.map(([id, name, index]) => [id, { name, method: data.methods[index] }]));
  /** @param {number} id */
  const name = (id) => frames.get(id)?.name ?? "";
  /** @param {number} id */
  const method = (id) => frames.get(id)?.method;
  /** @type {(node: FlameNode, i: number) => string} */
  const cost = (node, i) => (data.perOperation ? nanoseconds : commas)(node.samples[i] * data.sides[i].sampleCost);
  return {
    name, method,
    searchTexts: (id) => [name(id), method(id)?.module],
    look: (node) => changeLook(method(node.frame), data.sides),
    opener: (id) => {
      const row = method(id);
      return row && (() => table.reveal(row));
    },
    describe: (node) => {
      const row = method(node.frame);
      return [el("span", {}, `${cost(node, 0)} → ${cost(node, 1)} ${data.perOperation ? "per op" : "samples"} here, with callees`),
        row?.verdict && el("span", {}, verdictBadge(row.verdict), ` ${row.change} in the method itself`)];
    },
  };
}

/** @param {Comparison} data */
function diffAnswer({ verdict, headline, whole, cpu, withinNoise, methods, methodCount, threshold, perOperation, sides }) {
  const counts = tally(methods.map((method) => method.verdict), ["regressed", "improved", "moved", "inconclusive", "unchanged"]);
  return el("section", { id: "answer", "aria-label": "Answer" },
    el("p", { class: "answer" }, headline),
    withinNoise && !headline.includes("within the noise") && el("p", {}, "The change of the whole run is within the noise."),
    factList([
      ["Verdict", verdictBadge(verdict)],
      [perOperation ? "Time per operation" : "Whole run", changeText(whole)],
      ["CPU time per operation", changeText(cpu)],
      [methods.length < methodCount ? "Listed methods" : "Methods", counts],
      ["Benchmark", [...new Set(sides.flatMap((side) => side.benchmark ?? []))].join(" against ")],
      ["Threshold", `${Number((threshold * 100).toPrecision(6))}%`],
    ]));
}

/** @param {DiffSide[]} sides */
function sideSection(sides) {
  const folder = commonFolder(sides.flatMap((side) => side.paths));
  /** @param {string[]} paths */
  const traces = (paths) => el("span", { title: paths.join(", ") }, paths.length > 1 && `${paths.length} runs: `,
    paths.map((path) => path.slice(folder.length)).join(", "));
  return el("section", { id: "sides", class: "scroll", "aria-label": "The two sides" }, sidesTable(sides, [
    ["Per op", "number", (side) => nanoseconds(side.nsPerOp)],
    ["Of CPU", "number", (side) => nanoseconds(side.cpuNsPerOp || null)],
    ["Samples a run", "number", (side) => commas(side.samples)],
    ["Named samples by tier", "", (side) => tierSplit(side.byTier)],
    ["Runtime", "", (side) => side.runtime],
    ["Traces", "rest", (side) => traces(side.paths)],
  ]));
}

/** @param {Comparison} data */
function comparisonSections(data) {
  /** @type {DataTable<DiffMethod>} */
  const table = diffTable(data, (method) => diffDetail(data, method, flame.opener((frame) => source.method(frame) === method)));
  const source = changeSource(data, table);
  const flame = new FlameGraph(source, data.flame, (samples) => samples[1]);
  const showWidths = () => flame.show(data.flame, (samples) => samples[width.selectedIndex]);
  const width = el("select", {
    "aria-label": "Widths",
    change: () => {
      showWidths();
      address.record({ widths: width.selectedIndex ? null : "base" });
    },
  }, SIDE_NAMES.map((side, i) => el("option", { selected: i === 1 }, `Widths of ${side.toLowerCase()}`)));
  address.watch("widths", ([side]) => {
    width.selectedIndex = side === "base" ? 0 : 1;
    showWidths();
  });
  const search = searchBox("Filter by name or verdict", (query) =>
    table.search(query, (method) => [method.name, method.module, method.verdict ?? NOT_JUDGED, method.code]), "filter");
  const leftOut = data.methodCount - data.methods.length;
  return [diffAnswer(data), findingList(data.notes.map((item) => ({ ...item, severity: "warning", remedy: null }))), sideSection(data.sides),
    data.sides.some((side) => side.samples) && section("flame", "Flame graph", [width, ...flame.controls], flame.elements,
      el("p", { class: "legend" }, Object.entries(CHANGE_LOOKS).map(([label, look]) => legendItem(look, `${look.tag} ${label}`.trim()))),
      data.byModule && note("Stored reports and batches keep no stacks, so methods stand under their modules."),
      note(`A colour is the verdict on the method's own cost, wherever it is called. ${FLAME_KEYS}`)),
    movedSection(data, table), areaSection(data),
    section("methods", "Methods", [search],
      note(`Base and Compare are the method's own ${costName(data)}.`,
        data.methods.some((method) => method.raw) && ` Raw is as measured. Change is scaled by the methods that did not move${data.scale && `, which stand at ${data.scale}`}.`),
      table.element,
      leftOut > 0 && note(`The page leaves out the last ${counted(leftOut, "method")}. --json lists all.`))];
}

/** @param {DiffData} data */
function diffPage(data) {
  const compared = data.cases.flatMap(({ diff }) => diff ?? []);
  const firsts = compared[0]?.sides.map((side) => side.paths[0]) ?? [];
  const names = firsts.map((path) => path.slice(commonFolder(firsts).length).split("/")[0] || fileName(path));
  const [{ label, diff }] = data.cases;
  return data.cases.length === 1 && diff
    ? [pageHeader(data, label ?? names.join(" → ")), el("main", {}, comparisonSections(diff))]
    : [pageHeader(data, names.join(" → ") || "Nothing was compared"), el("main", {}, caseSections(data.cases))];
}

pages.diff = diffPage;
