// What every page has: its header, its facts and its findings.

/** @type {Record<string, (data: any) => Node[]>} What draws each view. A command's script adds its own. */
const pages = {};

/** @type {((method: Method, process: ProcessData, data: OverviewData) => Child | Child[])[]} More for an opened method of a report. */
const methodPanels = [];

/** @type {((process: ProcessData, data: OverviewData) => Child | Child[])[]} More sections for a report, under its findings. */
const processPanels = [];

/**
 * Also names the document, and keeps the theme.
 * @param {PageData} data
 * @param {string} title
 * @param {Child[]} controls
 */
function pageHeader(data, title, ...controls) {
  document.title = printable(`${title} · clrtrace ${data.view}`);
  const root = document.documentElement;
  const preference = matchMedia("(prefers-color-scheme: dark)");
  const button = el("button", { id: "theme", click: () => setDark(root.dataset.theme !== "dark") });
  /** @param {boolean} dark */
  function setDark(dark) {
    root.dataset.theme = dark ? "dark" : "light";
    fill(button, dark ? "Light theme" : "Dark theme");
    for (const canvas of Array.from(document.querySelectorAll("canvas"))) canvas.dispatchEvent(new Event("themechange"));
  }
  preference.addEventListener("change", () => setDark(preference.matches));
  setDark(preference.matches);
  return el("header", {}, el("h1", {}, el("span", { class: "faint" }, `clrtrace ${data.view} `), title), controls, button);
}

/** @param {[label: string, value: Child | Child[]][]} facts Those without a value are left out. */
function factList(facts) {
  return el("dl", { class: "facts" }, facts.filter(([, value]) => value)
    .map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))));
}

/**
 * A word with a sign of its own, so that colour is never all that tells.
 * @param {"error" | "warning" | "info" | "good" | "unsure"} kind
 * @param {string} text
 */
function badge(kind, text) {
  return el("span", { class: `badge ${kind}` }, text);
}

/** @param {string} text Its commands stand in backticks. */
function withCode(text) {
  return text.split("`").map((part, i) => (i % 2 ? el("code", {}, part) : part));
}

/**
 * An error or a warning shows its remedy at once.
 * @param {Omit<Finding, "pid">} finding
 */
function findingElement({ severity, message, code, remedy }) {
  const head = [badge(severity, severity), el("span", {}, withCode(message), " ", el("code", { class: "faint" }, code))];
  return remedy
    ? el("details", { open: severity !== "info" }, el("summary", { class: "finding" }, head), el("p", { class: "remedy" }, withCode(remedy)))
    : el("div", { class: "finding" }, head);
}

/** @param {Omit<Finding, "pid">[]} findings Worst first. Past the first few, they are a key press away. */
function findingList(findings) {
  const serious = findings.filter(({ severity }) => severity !== "info").length;
  const shown = findings.length <= 4 ? 4 : Math.max(3, Math.min(serious, 8));
  const rest = findings.slice(shown);
  return findings.length > 0 && el("section", { id: "findings", "aria-label": "Findings" }, findings.slice(0, shown).map(findingElement),
    rest.length > 0 && el("details", {},
      el("summary", { class: "more" }, `${commas(rest.length)} more: ${[...new Set(rest.map(({ code }) => code))].join(", ")}`), rest.map(findingElement)));
}

/**
 * The first line of an opened method.
 * @param {string} name
 * @param {(() => void) | undefined} showFlame
 */
function detailHead(name, showFlame) {
  return el("p", { class: "full-name" }, nameElement(name),
    showFlame && el("button", { class: "link", click: showFlame }, "Show in flame graph"));
}
