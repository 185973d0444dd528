// Where the time went: the samples by tier and by area, in the rows of the text report.

/** @type {Record<string, [label: string, look: Look]>} */
const AREA_ROWS = {
  managed: ["managed, without a name", TIER_LOOKS.Unseen],
  jit: ["the JIT compiler", TIER_LOOKS[IN_JIT]],
  runtime: ["the runtime", { colour: "#7f8b9c", tag: "" }],
  kernel: ["the kernel", { colour: "#525d6e", tag: "" }],
  native: ["other native code", TIER_LOOKS.Native],
  unknown: ["unknown", TIER_LOOKS[NO_TIER]],
};

/**
 * What a search finds the code outside managed methods by.
 * @param {string | undefined} area
 */
function areaLabel(area) {
  return area && area !== "managed" && area !== "unknown" ? AREA_ROWS[area][0] : null;
}

for (const label of Object.keys(AREA_ROWS).map(areaLabel)) if (label) wholeLabels.add(label);

/**
 * @param {OverviewData} data
 * @param {Counts} counts
 */
function areaElements({ trace }, { whole, tiers, areas, running, waiting, tracing }) {
  const rows = [
    ...Object.entries(tiers).filter(([tier]) => tier !== "Stub").map(([tier, weight]) => ({ label: tier, look: TIER_LOOKS[tier], weight })),
    ...Object.entries(AREA_ROWS).map(([area, [label, look]]) => ({ label, look, weight: areas[area] })),
  ].filter(({ weight }) => weight);
  const apart = [
    waiting && `${weighedSamples(waiting)} in blocking calls`,
    tracing && `${weighedSamples(tracing)} of tracing, the recorder's own work`,
    whole && trace.idle_samples && `${counted(trace.idle_samples, "sample")} of an idle machine, in the whole trace`,
  ].filter(Boolean);
  return [
    running > 0 && el("div", { class: "bar whole" }, rows.map(({ label, look, weight }) => {
      const piece = painted(look, "piece");
      piece.style.width = `${(100 * weight) / running}%`;
      return configure(piece, { title: label });
    })),
    el("dl", { class: "facts" }, rows.map(({ label, look, weight }) => el("div", {}, el("dt", {}, legendItem(look, label)),
      el("dd", {}, percent(weight, running), el("span", { class: "faint" }, ` · ${weighed(weight)}`))))),
    note(running ? `Shares are of ${weighedSamples(running)}. ` : "No sample ran. ",
      tiers.Stub > 0 && `Stubs count as the runtime, and have ${weighedSamples(tiers.Stub)} (${percent(tiers.Stub, running)}). `,
      apart.length > 0 && `Left out: ${apart.join("; ")}.`),
  ];
}
