// What a method of a report opens to: each version's listing with its samples, and its inlining tree.

const LOOP_DEPTH_SHOWN = 6;
const LONG_LISTING_ROWS = 60;
const HOTTEST_SHOWN = 5;

/** @param {number} offset */
function hexOffset(offset) {
  return offset.toString(16).padStart(4, "0");
}

/** @param {[title: string, kind: string][]} columns */
function headRow(columns) {
  return el("thead", {}, el("tr", {}, columns.map(([title, kind]) => el("th", { scope: "col", class: kind }, title))));
}

/**
 * @param {ListedInstruction[]} instructions
 * @param {number} whole The version's self samples.
 */
function instructionTable(instructions, whole) {
  /** @type {(run: ListedInstruction[], key: "self" | "inCallee") => number} */
  const sum = (run, key) => run.reduce((total, [, , more]) => total + (more[key] ?? 0), 0);
  const inCallees = sum(instructions, "inCallee");
  /** @param {ListedInstruction[]} run */
  const counts = (run) => {
    const [self, inCallee] = [sum(run, "self"), sum(run, "inCallee")];
    return [whole > 0 && el("td", { class: "number" }, self > 0 && weighed(self)), whole > 0 && heatCell(self > 0 && percent(self, whole), self / whole),
      inCallees > 0 && el("td", { class: "number" }, inCallee > 0 && weighed(inCallee))];
  };
  /** @type {(depth: number | undefined, ...children: Child[]) => HTMLElement} */
  const code = (depth = 0, ...children) => el("td", { class: "code", style: `--loops:${Math.min(depth, LOOP_DEPTH_SHOWN)}` }, children);
  let line = "";
  const lines = instructions.map(([, , more]) => (line = more.line ?? line));
  const folds = instructions.some(([, , { hot }]) => hot);
  /** @type {{offset: number, self: number, row: HTMLElement}[]} */
  const drawn = [];
  /** @type {(instruction: ListedInstruction, index: number) => HTMLElement[]} */
  const draw = (instruction, index) => {
    const [offset, text, more] = instruction;
    const afterFold = more.hot && !instructions[index - 1]?.[2].hot;
    const remark = [more.cold && "cold part", more.funclet && "funclet", (more.line !== undefined || afterFold) && lines[index]].filter(Boolean).join(" · ");
    const row = el("tr", { class: "instruction" }, counts([instruction]),
      el("td", { class: more.label ? "place" : "place faint" }, more.label ? `${more.label}:` : hexOffset(offset)),
      code(more.depth, text, calleeRemark(more.calls, more.observed ?? 0)));
    drawn.push({ offset, self: more.self ?? 0, row });
    return remark ? [el("tr", { class: "remark" }, counts([]), el("td"), code(more.depth, remark)), row] : [row];
  };
  /** @type {[string, string][]} */
  const columns = [];
  if (whole) columns.push(["Self", "number"], ["Share", "number"]);
  if (inCallees) columns.push(["In callee", "number"]);
  const table = el("table", { class: "listing" }, headRow([...columns, ["Offset", ""], ["Instruction", ""]]),
    el("tbody", {}, foldedRows(instructions, ([, , { hot }]) => !folds || hot === 1, draw, (run, button) =>
      el("tr", { class: "fold" }, counts(run), el("td", { class: "place faint" }, hexOffset(run[0][0])),
        code(Math.min(...run.map(([, , { depth }]) => depth ?? 0)), button(counted(run.length, "instruction")))))));
  return [drawn.length > LONG_LISTING_ROWS && whole > 0 && hottestLinks(drawn, whole), table];
}

/**
 * @param {{offset: number, self: number, row: HTMLElement}[]} instructions
 * @param {number} whole
 */
function hottestLinks(instructions, whole) {
  /** @param {HTMLElement} row */
  const show = (row) => {
    configure(row, { tabindex: -1 }).focus({ preventScroll: true });
    row.scrollIntoView({ block: "center" });
  };
  const hottest = instructions.filter(({ self }) => self).sort((a, b) => b.self - a.self).slice(0, HOTTEST_SHOWN);
  return hottest.length > 0 && el("p", { class: "note hottest" }, "Hottest:", hottest.map(({ offset, self, row }) =>
    el("button", { class: "link", click: () => show(row) }, `${hexOffset(offset)} (${percent(self, whole)})`)));
}

/**
 * @param {SampledOffset[]} offsets
 * @param {number} whole
 */
function offsetTable(offsets, whole) {
  const located = offsets.some(({ il, line }) => il !== undefined || line);
  return el("table", { class: "listing" }, headRow([["Self", "number"], ["Share", "number"], ["Offset", ""], [located ? "IL and line" : "", ""]]),
    el("tbody", {}, offsets.map(({ offset, cold, self, il, line }) => el("tr", {},
      el("td", { class: "number" }, weighed(self)), heatCell(percent(self, whole), self / whole),
      el("td", { class: "place" }, cold && "cold ", hexOffset(offset)), el("td", { class: "code" }, il !== undefined && `IL_${hexOffset(il)} `, line)))));
}

/** @param {VersionListing} version */
function inliningTree({ inlining, inliningCount = 0, inliningLost }) {
  if (!inlining) return inliningLost && note("What it inlined is unknown: the trace lacks events of its compilation.");
  return inliningCount > 0 && el("div", { class: "inlining" }, el("h3", {}, "Inlining"),
    inliningCount > 1 && note("The JIT's events do not say which inlinee made an inlined call, so a line without indent may be a nested call."),
    el("ul", {}, inlining.map(([depth, name, refusal]) => el("li", { style: `--depth:${Math.min(depth, 12) - 1}` },
      refusal === null ? el("span", { class: "inlined" }, "inlined") : el("span", { class: "refused" }, "refused"),
      el("span", {}, nameElement(name), refusal !== null && el("span", { class: "reason" }, ` ${refusal}`))))),
    inliningCount > inlining.length && note(`And ${commas(inliningCount - inlining.length)} more; annotate --json lists them all.`));
}

/**
 * @param {VersionListing} version
 * @param {ProcessData["listings"]} listings
 */
function versionCode(version, { atSafePoints, remedies }) {
  const { self = 0, instructions = [], instructionCount = 0, offsets = [], offsetCount = 0, lack, remedy = -1 } = version;
  return [
    lack && note(`No listing: ${lack}. `, ...withCode(remedies[remedy] ?? "")),
    atSafePoints && self > 0 && instructions.length + offsets.length > 0
      && note(badge("warning", "Safe points."), " EventPipe samples only there, so these need not be the instructions that took the time."),
    el("div", { class: "version-code" },
      instructions.length + offsets.length > 0 && el("div", {},
        instructions.length ? instructionTable(instructions, self) : offsetTable(offsets, self),
        offsetCount > offsets.length && note(`And ${counted(offsetCount - offsets.length, "cooler offset")}.`)),
      inliningTree(version)),
    instructionCount > instructions.length
      && note(`The page has no room for ${counted(instructionCount - instructions.length, "instruction")}. annotate --asm lists them.`),
  ];
}

/**
 * @param {VersionListing} version
 * @param {ProcessData["listings"]} listings
 * @param {boolean} open
 */
function versionDetails(version, listings, open) {
  const { tier, self, instructionCount, inlining = [], inliningCount } = version;
  const refused = inlining.filter(([, , refusal]) => refusal !== null).length;
  const facts = [self && weighedSamples(self), instructionCount ? counted(instructionCount, "instruction") : "no listing",
    inliningCount === inlining.length && inliningCount && `${commas(inlining.length - refused)} inlined, ${commas(refused)} refused`];
  const body = el("div", {}, open && versionCode(version, listings));
  return el("details", { open, toggle: () => body.firstChild ?? fill(body, versionCode(version, listings)) },
    el("summary", {}, tierChip(tier), " ", facts.filter(Boolean).join(" · ")), body);
}

methodPanels.push((method, { listings }) => {
  const listed = listings.methods.find((entry) => entry.method === method.index);
  const advice = "report --method or annotate --asm gives it.";
  if (!listed) return el("div", { class: "listings" }, note(`The page has the code of the hottest methods only. For this one, ${advice}`));
  const hottest = listed.versions.reduce((best, version) => ((version.self ?? 0) >= (best.self ?? 0) ? version : best), listed.versions[0]);
  return el("div", { class: "listings" }, el("h3", {}, "Code"), listed.versions.map((version) => versionDetails(version, listings, version === hottest)),
    listed.versions.length < method.versions.length && note(`The page has no room for the rest of its code; ${advice}`));
});
