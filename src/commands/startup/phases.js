// The phases of a start-up, each in a lane of one time axis.

/** @type {Record<string, string>} */
const PHASE_COLOURS = {
  host: "#a3aab5", runtime_start: "#7fc4de", assembly_load: "#a995ee", type_load: "#f0a6cf",
  lookup: "#8fcf7a", jit: "#f5993a", managed: "#62adf0", tracing: "#b99c7c",
};

/**
 * The part of a slice that lies in the start-up.
 * @param {StartupProcess} process
 * @param {number} index
 */
function sliceSpan({ from, to, sliceStart, sliceLength }, index) {
  return [Math.max(from, sliceStart + index * sliceLength), Math.min(to, sliceStart + (index + 1) * sliceLength)];
}

/**
 * A column's height is the phase's share of that slice.
 * @param {StartupProcess} process
 * @param {StartupPhase} phase
 * @param {(slice: number) => void} point
 */
function phaseLane(process, phase, point) {
  const { from, to, sliceStart, sliceLength } = process;
  const ends = [phase.slices.findIndex(Boolean), phase.slices.length - 1 - [...phase.slices].reverse().findIndex(Boolean)];
  const { canvas } = drawing({
    tabindex: null, role: "img",
    "aria-label": phase.time ? `From ${moment(sliceSpan(process, ends[0])[0])} to ${moment(sliceSpan(process, ends[1])[1])}` : "Never",
    mousemove: (event) => point(Math.floor((from + ((to - from) * event.offsetX) / canvas.clientWidth - sliceStart) / sliceLength)),
    mouseleave: () => point(-1),
  }, (pen, width, height) => {
    pen.fillStyle = PHASE_COLOURS[phase.phase];
    phase.slices.forEach((ns, index) => {
      const [start, end] = sliceSpan(process, index);
      const [left, right] = [start, end].map((time) => Math.round((width * (time - from)) / (to - from)));
      if (ns) pen.fillRect(Math.min(left, width - 1), height, Math.max(right - left, 1), -Math.ceil((height * ns) / 1e6 / (end - start)));
    });
  });
  return canvas;
}

/** @param {StartupProcess} process */
function phaseAxis({ from, to }) {
  return drawing({ tabindex: null, role: "img", "aria-label": `Time, from ${moment(from)} to ${moment(to)}` }, (pen, width, height) => {
    pen.fillStyle = themeColour("faint");
    for (const time of ticks(from, to, width / 100)) {
      const x = Math.min(Math.round((width * (time - from)) / (to - from)), width - 1);
      pen.fillRect(x, height - 4, 1, 4);
      pen.textAlign = x < 30 ? "left" : x > width - 30 ? "right" : "center";
      pen.fillText(duration(time, 6), x, 8);
    }
  }).canvas;
}

/** @param {StartupProcess} process */
function phaseSection(process) {
  const { phases, from, to } = process;
  const status = el("p", { class: "legend", role: "status" });
  /** @param {number} index */
  const point = (index) => {
    const present = phases.filter(({ slices }) => slices[index]);
    const whole = present.reduce((sum, { slices }) => sum + slices[index], 0);
    fill(status, whole
      ? [el("strong", {}, sliceSpan(process, index).map((time) => duration(time, 6)).join(" to ")), ...present.map(({ phase, title, slices }) =>
        legendItem({ colour: PHASE_COLOURS[phase], tag: "" }, title, el("span", { class: "faint" }, percent(slices[index], whole))))]
      : el("span", { class: "faint" }, `Each moment is in one phase. A column is ${duration(process.sliceLength)}, and its height is the phase's share of that.`));
  };
  point(-1);
  const rows = phases.map((phase) => el("tr", {},
    el("th", { scope: "row" }, phase.title),
    el("td", { class: "number" }, phase.time === null ? "unknown" : duration(phase.time)),
    el("td", { class: "number faint" }, phase.time !== null && percent(phase.time, to - from)),
    el("td", { class: "lane" }, phase.time === null ? note(phase.note) : phaseLane(process, phase, point))));
  return to > from && section("phases", "Where the time went", [el("span", { class: "faint" }, `${duration(to - from)}, from ${moment(from)} to ${moment(to)}`)],
    el("table", {},
      el("thead", {}, el("tr", {}, el("th", { scope: "col" }, "Phase"), ["Time", "Share"].map((title) => el("th", { scope: "col", class: "number" }, title)),
        el("th", { scope: "col", class: "lane" }, phaseAxis(process)))),
      el("tbody", {}, rows)),
    status,
    phases.filter((phase) => phase.time !== null && phase.note).map((phase) => note(el("strong", {}, phase.title), `: ${phase.note}`)));
}
