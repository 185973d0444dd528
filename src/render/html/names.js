// The names of methods, and how they are shortened where room is short.

/**
 * Splits "A.B.Type<C.D>.Method(int)" into "A.B.", "Type<C.D>.Method" and "(int)", and a native name after its "!".
 * @param {string} name
 */
function nameParts(name) {
  const native = /^([^(<!]+!)([^(]*)(.*)$/s.exec(name);
  if (native) return native.slice(1);
  if (name.startsWith("[")) return ["", name, ""];
  const starts = [0];
  let nesting = 0;
  let end = 0;
  for (; end < name.length && (nesting > 0 || name[end] !== "("); end++) {
    if ("<[".includes(name[end])) nesting++;
    else if (">]".includes(name[end])) nesting--;
    else if (name[end] === "." && !nesting && name[end - 1] !== ".") starts.push(end + 1);
  }
  const start = starts.at(-2) ?? 0;
  return [name.slice(0, start), name.slice(start, end), name.slice(end)];
}

/** The order in which the tokens of a name give way. */
const [IN_NAMESPACE, IN_PARAMETERS, IN_ARGUMENTS, OUTER_TYPE, IN_TYPE, TELLS_APART, STAYS] = [0, 1, 2, 3, 4, 5, 6];
/** Of a name that is longer than any program's, only so much of each end is looked at. */
const NAME_END = 4000;
/** A namespace inside brackets; a word, which the compiler may have begun with brackets, as in "<Main>b__0"; a sign. */
const NAME_TOKEN = /(?<=[<[(, ])((?:\w+\.)+)|(?:(?<![\w>])<+[\w$.]*>)?[^<>[\](),.+]+\+?|, ?|./gs;

/** @type {Map<string, Map<string, string[]>>} The tokens of each name that was shown, by type and method. */
const overloads = new Map();

/**
 * The words and signs of a name, each with its place in the order of giving way.
 * @param {string} name
 */
function nameTokens(name) {
  const ends = name.length > 2 * NAME_END ? `${name.slice(0, NAME_END)}…${name.slice(-NAME_END)}` : name;
  const [space, core, parameters] = nameParts(ends);
  if (!space && name.startsWith("[")) {
    // Of "[module: why it has no name]", the module stays.
    const [, module = ends, reason = "", end = ""] = /^(.*?)(: .*)(\])$/s.exec(ends) ?? [];
    return [{ text: module, rank: STAYS }, { text: reason, rank: IN_NAMESPACE }, { text: end, rank: STAYS }];
  }
  const tokens = [];
  let [nesting, at, method] = [0, 0, 0];
  for (const [text, namespace] of (core + parameters).matchAll(NAME_TOKEN)) {
    const inCore = at < core.length;
    if (">])".includes(text)) nesting--;
    if (inCore && !nesting && text === "." && tokens.at(-1)?.text !== ".") method = tokens.length;
    const outside = text === ")" ? IN_ARGUMENTS : STAYS;
    tokens.push({ text, rank: namespace ? IN_NAMESPACE : nesting <= 0 ? outside : inCore ? IN_ARGUMENTS : IN_PARAMETERS });
    if ("<[(".includes(text)) nesting++;
    at += text.length;
  }
  // A type loses its end letter by letter, until too few are left to read.
  const type = tokens.slice(0, method).flatMap((token) => (token.rank !== STAYS || "<>[]".includes(token.text) ? token
    : token.text.endsWith("+") ? { ...token, rank: OUTER_TYPE }
      : (token.text.match(/^.{1,6}|.{1,2}/gsu) ?? []).map((text) => ({ text, rank: IN_TYPE }))));
  return [{ text: space, rank: space.endsWith("!") ? OUTER_TYPE : IN_NAMESPACE }, ...type, ...tokens.slice(method)];
}

/**
 * Notes that a name is shown, so that others of its type and method stay different from it.
 * @param {string} name
 */
function noteShown(name) {
  const tokens = nameTokens(name);
  const stem = tokens.filter(({ rank }) => rank >= IN_TYPE).map(({ text }) => text).join("");
  const group = overloads.get(stem) ?? new Map();
  overloads.set(stem, group.set(name, tokens.map(({ text }) => text)));
  return { tokens, group };
}

/**
 * As much of a name as fits. Namespaces go first, then parameters, type arguments and the type.
 * The first word by which it differs from another overload or instantiation on the page goes last.
 * @param {string} name
 * @param {(text: string) => boolean} fits
 */
function shortenedName(name, fits) {
  if (name.length <= NAME_END && fits(name)) return name;
  const { tokens, group } = noteShown(name);
  for (const other of group.values()) {
    const differs = tokens.find(({ text }, i) => text !== other[i]);
    // A parameter is not worth the name of the type.
    if (differs) differs.rank = Math.max(differs.rank, differs.rank === IN_PARAMETERS ? OUTER_TYPE : TELLS_APART);
  }
  const leaving = tokens.filter(({ text, rank }) => text && rank < STAYS).reverse().sort((a, b) => a.rank - b.rank);
  const namespaces = leaving.filter(({ rank }) => rank === IN_NAMESPACE).length;
  /** @param {number} more Than the namespaces, which leave no mark. */
  const without = (more) => {
    const gone = new Set(leaving.slice(0, namespaces + more));
    return tokens.map((token) => (!gone.has(token) ? token.text : token.rank === IN_NAMESPACE ? "" : "…")).join("")
      .replace(/…+(?:[<[]…+[>\]])?\.?/g, "…").replace(/^…|\(…$/g, "").replace(/\(.+…$/, "$&)");
  };
  const last = [...without(leaving.length).replace(/<…>$/, "")];
  /** @param {number} kept A few letters say more in one piece. */
  const ends = (kept) => {
    const end = kept < 10 ? 0 : kept >> 1;
    return [...last.slice(0, kept - end), "…", ...last.slice(last.length - end)].join("");
  };
  return firstThatFits(leaving.length - namespaces + 1, without, fits) || firstThatFits(last.length - 2, (cut) => ends(last.length - 1 - cut), fits);
}

/**
 * @param {number} count
 * @param {(index: number) => string} textAt Shorter as the index grows.
 * @param {(text: string) => boolean} fits
 * @returns {string} Empty if none does.
 */
function firstThatFits(count, textAt, fits) {
  let found = "";
  for (let low = 0, high = count; low < high;) {
    const middle = (low + high) >> 1;
    const text = textAt(middle);
    if (fits(text)) [found, high] = [text, middle];
    else low = middle + 1;
  }
  return found;
}

const namePen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));

// The short form lies over the whole one, which is still what is copied, found and read aloud.
const nameFitter = new ResizeObserver((entries) => {
  const forms = entries.map(({ target, contentRect }) => {
    if (target.scrollWidth <= target.clientWidth) return null;
    const { fontWeight, fontSize, fontFamily } = getComputedStyle(target);
    namePen.font = `${fontWeight} ${fontSize} ${fontFamily}`;
    return shortenedName(target.textContent ?? "", (text) => namePen.measureText(text).width <= contentRect.width);
  });
  entries.forEach(({ target }, i) => {
    const [, core, parameters] = /^([^(]*)(.*)$/s.exec(forms[i] ?? "") ?? [];
    target.classList.toggle("shortened", forms[i] !== null);
    configure(/** @type {Element} */ (target.lastElementChild), { "data-core": core, "data-parameters": parameters });
  });
});

/**
 * A name with its namespace and parameters dimmed. Where page.css bounds its width, it is shortened.
 * @param {string} name
 */
function nameElement(name) {
  const [space, core, parameters] = nameParts(name);
  const element = el("span", { class: "name" }, el("span", { class: "faint" }, space), el("span", {}, core),
    el("span", { class: "faint" }, parameters), el("span", { class: "short", "aria-hidden": "true" }));
  noteShown(printable(name));
  nameFitter.observe(element);
  return element;
}
