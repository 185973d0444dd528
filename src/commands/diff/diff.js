// The page of a diff. A frame takes the colour of its method's verdict, so noise stays grey.

const SIDE_NAMES = ["Base", "Compare"];

/** @type {Record<string, Look>} */
const CHANGE_LOOKS = {
  "Slower by half or more": { colour: "#f58a3a", tag: "▲" },
  Slower: { colour: "#fac492", tag: "▲" },
  Faster: { colour: "#b0d6f8", tag: "▼" },
  "Faster by a third or more": { colour: "#62adf0", tag: "▼" },
  Inconclusive: { colour: "#e4e0cf", tag: "?", pattern: "hatched" },
  "Unchanged, too small, or not judged": { colour: "#d5d9df", tag: "" },
};

/**
 * @param {DiffMethod | undefined} method
 * @param {DiffSide[]} sides
 */
function changeLook(method, sides) {
  const [muchSlower, slower, faster, muchFaster, inconclusive, unchanged] = Object.values(CHANGE_LOOKS);
  const ratio = method?.ratio ?? 1;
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
  return verdict && badge(kinds[verdict], verdict);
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
 * @param {[title: string, kind: string, cell: (side: Side) => Child][]} columns
 */
function sidesTable(sides, columns) {
  const shown = columns.filter(([, , cell]) => sides.some((side) => side && cell(side)));
  return el("table", { class: "sides" },
    el("tr", {}, el("td"), shown.map(([title, kind]) => el("th", { scope: "col", class: kind }, title))),
    sides.map((side, i) => el("tr", {}, el("th", { scope: "row" }, SIDE_NAMES[i]),
      side ? shown.map(([, kind, cell]) => el("td", { class: kind }, cell(side))) : el("td", { class: "faint", colspan: shown.length }, "not listed"))));
}

/**
 * @param {DiffMethod} method
 * @param {(() => void) | undefined} showFlame
 */
function diffDetail(method, showFlame) {
  return el("div", {}, detailHead(method.name, showFlame),
    sidesTable(method.sides, [
      ["Self", "number", (side) => meanCount(side.self)],
      ["Per op", "number", (side) => nanoseconds(side.nsPerOp)],
      ["Bytes", "number", (side) => side.size !== null && commas(side.size)],
      ["Self by tier", "", (side) => tierSplit(side.byTier)],
      ["Versions", "wide", (side) => sequenceChips(side.sequence)],
    ]),
    factList([["Module", method.module], ["Corrected p-value", method.pValue?.toPrecision(2)], ["Why no verdict", method.reason], ["Also changed", method.alsoChanged]]));
}

/**
 * @param {DiffData} data
 * @param {(method: DiffMethod) => Node} detail
 */
function diffTable(data, detail) {
  /** @type {(side: number) => Column<DiffMethod>} */
  const cost = (side) => (data.perOperation
    ? numberColumn(SIDE_NAMES[side], (method) => method.sides[side]?.nsPerOp ?? null, nanoseconds)
    : numberColumn(SIDE_NAMES[side], (method) => method.sides[side]?.self ?? null, meanCount));
  const order = new Map(data.methods.map((method, i) => [method, i]));
  return new DataTable([
    methodColumn(),
    { title: "Verdict", key: (method) => order.get(method) ?? null, cell: (method) => verdictBadge(method.verdict) },
    cost(0),
    cost(1),
    { title: "Change", kind: "number", key: (method) => method.ratio, cell: (method) => method.change },
    { title: "95% interval", kind: "number", cell: (method) => el("span", { class: "faint" }, method.interval) },
    data.methods.some((method) => method.alsoChanged) && textColumn("Also changed", (method) => method.alsoChanged || null, "wrap"),
  ], data.methods, { sortBy: "Verdict", detail });
}

/**
 * @param {DiffData} data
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

/** @param {DiffData} data */
function diffSummary({ verdict, whole, sides, methods, methodCount, threshold, perOperation }) {
  /** @param {Verdict} wanted */
  const count = (wanted) => commas(methods.filter((method) => method.verdict === wanted).length);
  const folder = commonFolder(sides.flatMap((side) => side.paths));
  /** @param {string[]} paths */
  const traces = (paths) => el("span", { title: paths.join(", ") }, paths.length > 1 && `${paths.length} runs: `,
    paths.map((path) => path.slice(folder.length)).join(", "));
  return [
    factList([
      ["Verdict", verdictBadge(verdict)],
      [perOperation ? "Time per operation" : "Samples", whole.change && `${whole.change}${whole.interval && ` (${whole.interval})`}`],
      [methods.length < methodCount ? "Listed methods" : "Methods", `${count("regressed")} regressed · ${count("improved")} improved · ${count("inconclusive")} inconclusive`],
      ["Threshold", `${Number((threshold * 100).toPrecision(6))}%`],
    ]),
    el("section", { id: "sides", "aria-label": "The two sides" }, sidesTable(sides, [
      ["Per op", "number", (side) => nanoseconds(side.nsPerOp)],
      ["Samples a run", "number", (side) => commas(side.samples)],
      ["By tier", "", (side) => tierSplit(side.byTier)],
      ["Runtime", "", (side) => side.runtime],
      ["Traces", "wide", (side) => traces(side.paths)],
    ])),
  ];
}

/** @param {DiffData} data */
function diffPage(data) {
  /** @type {DataTable<DiffMethod>} */
  const table = diffTable(data, (method) => diffDetail(method, flame.opener((frame) => source.method(frame) === method)));
  const source = changeSource(data, table);
  const flame = new FlameGraph(source, data.flame, (samples) => samples[1]);
  const width = el("select", { "aria-label": "Widths", change: () => flame.show(data.flame, (samples) => samples[width.selectedIndex]) },
    SIDE_NAMES.map((side, i) => el("option", { selected: i === 1 }, `Widths of ${side.toLowerCase()}`)));
  const search = searchBox("Filter by name, module or verdict", (query) =>
    table.search(query, (method) => [method.name, method.module, method.verdict]), "filter");
  const [facts, sides] = diffSummary(data);
  const leftOut = data.methodCount - data.methods.length;
  const firsts = data.sides.map((side) => side.paths[0]);
  const names = firsts.map((path) => path.slice(commonFolder(firsts).length).split("/")[0] || fileName(path));
  return [pageHeader(data, names.join(" → ")), el("main", {}, facts,
    findingList(data.notes.map((item) => ({ ...item, severity: "warning", remedy: null }))), sides,
    data.sides.some((side) => side.samples) && section("flame", "Flame graph", [width, ...flame.controls], flame.elements,
      el("p", { class: "legend" }, Object.entries(CHANGE_LOOKS).map(([label, look]) => legendItem(look, `${look.tag} ${label}`.trim()))),
      data.byModule && note("A stored report has no stacks, so methods stand under their modules."),
      note(`A colour is the verdict on the method's own cost, wherever it is called. ${FLAME_KEYS}`)),
    section("methods", "Methods", [search],
      note(`Base and Compare are ${data.perOperation ? "self time for an operation" : "self samples of the mean run"}.`,
        data.methods.some((method) => method.scaled) && ` Changes are measured against the methods that did not move, which stand at ${data.scale}.`),
      table.element,
      leftOut > 0 && note(`The page leaves out the last ${counted(leftOut, "method")}. --json lists all.`)))];
}

pages.diff = diffPage;
