// The method table of a trace, and what a method opens to.

/** @typedef {ReturnType<typeof readMethod>} Method */
/** @typedef {Method["versions"][number]} Version */
/** @typedef {Map<number, {subject: number, tier: string, name: string, module: string | null, area?: string}>} Frames */

const LINKS_SHOWN = 10;

/**
 * @param {OverviewData} data
 * @returns {Frames}
 */
function readFrames({ frames, tiers, areas }) {
  const byId = new Map(frames.map((frame) => [frame[0], frame]));
  return new Map(frames.map(([id, subject, tier]) => {
    const [, , , name = "", module = null, area = -1] = byId.get(subject) ?? [];
    return [id, { subject, tier: tiers[tier] ?? (tier === -2 ? IN_JIT : NO_TIER), name, module, area: areas[area] }];
  }));
}

/**
 * @param {MethodData} data
 * @param {number} index In the methods of its process.
 * @param {string[]} tiers
 * @param {Frames} frames
 */
function readMethod([subject, self, inclusive, waiting, nsPerOp, versionData, callers, callees, name, module], index, tiers, frames) {
  const versions = versionData.map(([tier, source, address, size, load, unload, jit, samples, first, last]) =>
    ({ tier: tiers[tier], source, address, size, load, unload, jit, samples, first, last }));
  const timed = versions.filter((version) => version.jit !== null);
  return {
    index, subject, self, inclusive, waiting, nsPerOp, versions, callers, callees,
    name: name ?? frames.get(subject)?.name ?? "",
    module: module ?? frames.get(subject)?.module ?? null,
    sequence: versions.map((version) => version.tier),
    load: versions.find((version) => version.load !== null)?.load ?? null,
    jit: timed.length ? timed.reduce((sum, version) => sum + (version.jit ?? 0), 0) : null,
  };
}

class MethodTable {
  /**
   * @param {OverviewData} data
   * @param {ProcessData} process
   * @param {Frames} frames
   * @param {Counts} counts
   * @param {(subject: number) => (() => void) | undefined} flameOpener
   */
  constructor(data, process, frames, counts, flameOpener) {
    this.counts = counts;
    this.data = data;
    this.process = process;
    this.frames = frames;
    this.flameOpener = flameOpener;
    this.rejit = data.view === "rejit";
    this.methods = process.methods.map((method, index) => readMethod(method, index, data.tiers, frames));
    this.bySubject = new Map(this.methods.filter((method) => method.subject).map((method) => [method.subject, method]));
    this.withWaiting = false;
    this.found = new Set(this.methods);
    /** @type {string | null} */
    this.sequence = null;
    this.search = searchBox("Filter by name, module or tier", (query) => {
      this.found = matching(query, this.methods, (method) =>
        [method.name, method.module, areaLabel(frames.get(method.subject)?.area), ...method.sequence.flatMap(tierTexts)]);
      this.refresh();
    }, "filter");
    address.watch("sequence", ([text]) => this.showSequence(process.sequences.find((row) => row.sequence.join(" ") === text)?.sequence ?? null));
    this.narrowing = el("span");
    this.controls = [this.narrowing, this.search];
    this.table = new DataTable(this.columns(), this.methods,
      { sortBy: this.rejit || !process.total ? "First load" : "Self", detail: (method) => this.detail(method), inAddress: ["open", (method) => method.name] });
    this.refresh();
  }

  /** @param {Method} method */
  self(method) {
    return this.counts.selfByVersion[method.index].reduce((a, b) => a + b, 0);
  }

  /** @param {Method} method */
  inclusive(method) {
    return this.counts.inclusive[method.index];
  }

  /** @param {Method} method */
  versions(method) {
    return method.versions.map((version, i) => ({ ...version, samples: this.counts.selfByVersion[method.index][i] }));
  }

  /** @returns {(Column<Method> | false)[]} */
  columns() {
    const sampled = this.process.total > 0;
    const timed = this.rejit || !sampled;
    /** @param {Method} method */
    const whole = (method) => this.counts.running + (this.withWaiting || method.waiting ? this.counts.waiting : 0);
    /** @param {keyof Method} key */
    const known = (key) => this.methods.some((method) => method[key] !== null);
    return [
      methodColumn(),
      { ...textColumn("Module", (/** @type {Method} */ method) => method.module), spare: true },
      { title: "Versions", key: (method) => method.sequence.length, ascending: false, cell: (method) => sequenceChips(method.sequence, true) },
      timed && known("load") && { ...numberColumn("First load", (/** @type {Method} */ method) => method.load, moment), ascending: true },
      timed && known("jit") && numberColumn("JIT time", (method) => method.jit, duration),
      sampled && {
        title: "Self by version",
        cell: (method) => this.self(method) > 0 && [tierBar(this.versions(method).map((version) => [version.tier, version.samples])),
          el("span", { class: "share" }, method.waiting && !this.withWaiting ? "waiting" : percent(this.self(method), whole(method)))],
      },
      known("nsPerOp") && numberColumn("Per op", (method) => (this.counts.whole && method.nsPerOp) || null, nanoseconds),
      sampled && numberColumn("Self", (method) => this.self(method), weighed),
      sampled && numberColumn("Inclusive", (method) => this.inclusive(method), weighed),
    ];
  }

  refresh() {
    this.table.filter((method) => {
      // A blocking call, or a method without a sample in the range, stays out of the ranking, but can be looked for.
      const ranked = (this.withWaiting || !method.waiting) && (this.counts.whole || this.inclusive(method) > 0);
      return (ranked || this.rejit || this.search.value.trim() !== "" || this.sequence !== null)
        && (this.sequence === null || method.sequence.join(" ") === this.sequence) && this.found.has(method);
    });
  }

  /** @param {string[] | null} sequence Lists only the methods that have it. */
  narrow(sequence) {
    this.showSequence(sequence);
    address.record({ sequence: this.sequence });
    this.search.focus();
  }

  /** @param {string[] | null} sequence */
  showSequence(sequence) {
    this.sequence = sequence && sequence.join(" ");
    fill(this.narrowing, sequence && el("button", { "aria-label": "Show all sequences", click: () => this.narrow(null) }, sequenceChips(sequence, true), " ×"));
    this.refresh();
  }

  /** The least that each method has of the flame graph's samples. */
  wholeWeights() {
    const outside = this.withWaiting ? 0 : this.counts.waiting;
    return this.methods.filter((method) => this.inclusive(method) > outside)
      .map((method) => ({ texts: [method.name, method.module], weight: this.inclusive(method) - outside }));
  }

  /** @param {number} subject */
  opener(subject) {
    const method = this.bySubject.get(subject);
    return method && (() => this.table.reveal(method));
  }

  /** @param {Method} method */
  detail(method) {
    const { whole, flame, flameWithWaits } = this.counts;
    const { callers, callees, merged } = whole ? { ...method, merged: false } : graphLinks(flameWithWaits ?? flame, this.frames, method.subject);
    const panels = methodPanels.flatMap((panel) => panel(method, this.process, this.data)).filter(Boolean);
    return el("div", {},
      detailHead(method.name, method.subject ? this.flameOpener(method.subject) : undefined),
      versionTable(this.versions(method), this.process.timeline),
      this.inclusive(method) > 0 && [
        el("div", { class: "links" }, this.links("Callers", callers, method, merged), this.links("Callees", callees, method, merged)),
        merged && note("These are lower bounds: a range takes callers and callees from the flame graph, in which some are merged.")],
      !whole && panels.length > 0 && note("What follows is of the whole run."), panels);
  }

  /**
   * @param {string} title
   * @param {LinksData} data
   * @param {Method} method
   * @param {boolean} merged
   */
  links(title, [count, ...pairs], method, merged) {
    const rows = [];
    for (let i = 0; i < pairs.length; i += 2) {
      const name = this.frames.get(pairs[i])?.name ?? "";
      const open = this.opener(pairs[i]);
      rows.push(el("tr", {},
        el("td", { class: "number" }, weighed(pairs[i + 1])),
        el("td", { class: "number faint" }, percent(pairs[i + 1], this.inclusive(method))),
        el("td", { class: "wide", title: name }, open ? el("button", { class: "plain opens", click: open }, nameElement(name)) : nameElement(name))));
    }
    return el("div", { class: title.toLowerCase() }, el("h3", {}, title), el("table", {}, rows),
      !count && note(merged ? "None is in the flame graph." : "None was sampled."),
      count > rows.length && note(`And ${commas(count - rows.length)} more; report --json --${title.toLowerCase()} lists them all.`));
  }
}

/**
 * The direct callers and callees of a method in a graph. A sample counts once in each.
 * @param {FlameData} graph
 * @param {Frames} frames
 * @param {number} subject
 */
function graphLinks(graph, frames, subject) {
  const nodes = flameNodes(graph, ([weight]) => weight);
  /** @param {FlameNode | null} node */
  const subjectOf = (node) => (node?.parent && node.frame !== FRAME_MERGED ? frames.get(node.frame)?.subject : undefined);
  /** @param {(node: FlameNode) => number | undefined} linkAt The other end, if the call of this node is one of those sought. */
  const links = (linkAt) => {
    /** @type {Map<number, number>} */
    const weights = new Map();
    for (const node of nodes) {
      const other = linkAt(node);
      if (other === undefined) continue;
      let above = node.parent;
      while (above && linkAt(above) !== other) above = above.parent;
      if (!above) weights.set(other, (weights.get(other) ?? 0) + node.value);
    }
    return [weights.size, ...[...weights].sort((a, b) => b[1] - a[1]).slice(0, LINKS_SHOWN).flat()];
  };
  return {
    callers: links((node) => (subjectOf(node) === subject ? subjectOf(node.parent) : undefined)),
    callees: links((node) => (subjectOf(node.parent) === subject ? subjectOf(node) : undefined)),
    merged: nodes.some((node) => node.frame === FRAME_MERGED),
  };
}

/**
 * One version on the timeline's axis: a mark where it was loaded, and a bar from its first sample to its last.
 * @param {Version} version
 * @param {TimelineData} timeline
 */
function versionTrack(version, timeline) {
  const length = timelineEnd(timeline) - timeline.start;
  /** @param {number} time */
  const place = (time) => Math.max(0, Math.min((100 * (time - timeline.start)) / length, 100));
  /**
   * @param {HTMLElement} element
   * @param {number} from
   * @param {number} until
   */
  const span = (element, from, until) => {
    Object.assign(element.style, { left: `${place(from)}%`, width: `${place(until) - place(from)}%` });
    return element;
  };
  const { load, unload, first, last } = version;
  return el("div", { class: "track" },
    load !== null && span(el("span", { class: "loaded", title: `Loaded at ${moment(load)}` }), load, unload ?? Infinity),
    first !== undefined && last !== undefined
      && span(configure(painted(TIER_LOOKS[version.tier], "sampled"), { title: `Sampled from ${moment(first)} to ${moment(last)}` }), first, last));
}

/**
 * @param {Version[]} versions
 * @param {TimelineData} timeline
 */
function versionTable(versions, timeline) {
  const timed = timeline.buckets.length > 0;
  const sampled = versions.some((version) => version.samples);
  const axis = el("div", { class: "axis" }, el("span", {}, duration(timeline.start, 4)),
    el("span", { class: "spare" }, "line: loaded", sampled && " · bar: first to last sample"), el("span", {}, duration(timelineEnd(timeline), 4)));
  /** @type {[title: Child, kind: string, cell: (version: Version) => Child][]} */
  const all = [
    ["Version", "", (version) => tierChip(version.tier)],
    [axis, "time", (version) => timed && versionTrack(version, timeline)],
    ["Self", "number", (version) => sampled && weighed(version.samples)],
    ["Loaded", "number", (version) => moment(version.load)],
    ["Unloaded", "number", (version) => moment(version.unload)],
    ["JIT time", "number", (version) => duration(version.jit)],
    ["Bytes", "number", (version) => version.size !== null && commas(version.size)],
    ["Address", "number", (version) => version.address],
    ["Known from", "", (version) => version.source.replace("_", " ")],
  ];
  const columns = all.filter(([, , cell]) => versions.some(cell));
  return el("table", { class: "versions" },
    el("tr", {}, columns.map(([title, kind]) => el("th", { scope: "col", class: kind }, title))),
    versions.map((version) => el("tr", {}, columns.map(([, kind, cell]) => el("td", { class: kind }, cell(version))))));
}
