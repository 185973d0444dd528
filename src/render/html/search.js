// Searching and filtering by what a page shows.

/**
 * The ways to read a query, the most literal first. Each tests the texts of one item.
 * @param {string} query Trimmed, and not empty.
 * @returns {((texts: string[]) => boolean)[]}
 */
function queryReadings(query) {
  /** @type {(part: string, texts: string[]) => boolean} */
  const holds = (part, texts) => texts.some((text) => text.toLowerCase().includes(part) && !wholeLabels.has(text));
  const plain = query.toLowerCase();
  // A shortened name lacks what stood at each "…", and the namespaces between its words.
  const words = plain.split(/[\s…<>(),]+/).filter(Boolean);
  // "T1" is not "T1i", nor the end of "UInt16".
  const isTier = Object.keys(TIER_LOOKS).some((tier) => tierTexts(tier).includes(query));
  const label = isTier ? query : [...wholeLabels].find((whole) => whole.toLowerCase() === plain);
  // Brackets, parentheses and dots alone are how names are written.
  const pattern = /[\^$*+?|\\{]/.test(query) ? regularExpression(query) : null;
  return [
    (texts) => label !== undefined && texts.includes(label),
    (texts) => holds(plain, texts),
    (texts) => words.length > 0 && words.every((word) => holds(word, texts)),
    (texts) => pattern !== null && texts.some((text) => pattern.test(text) && !wholeLabels.has(text)),
  ];
}

/** @param {string} source */
function regularExpression(source) {
  try {
    return new RegExp(source, "i");
  } catch {
    return null;
  }
}

/** @typedef {(string | null | undefined)[]} ShownTexts What the page shows of an item. */

/**
 * The first reading of a query that finds any of the candidates.
 * @param {string} query
 * @param {ShownTexts[]} candidates
 * @returns {(texts: ShownTexts) => boolean}
 */
function queryTest(query, candidates) {
  /** @param {ShownTexts} texts */
  const printed = (texts) => texts.flatMap((text) => (text ? printable(text) : []));
  const all = candidates.map(printed);
  const reading = queryReadings(query.trim()).find((test) => all.some(test));
  return (texts) => reading?.(printed(texts)) ?? false;
}

/**
 * The items that a query finds. An empty one finds all.
 * @template Item
 * @param {string} query
 * @param {Item[]} items
 * @param {(item: Item) => ShownTexts} textsOf
 */
function matching(query, items, textsOf) {
  if (!query.trim()) return new Set(items);
  const test = queryTest(query, items.map(textsOf));
  return new Set(items.filter((item) => test(textsOf(item))));
}

/**
 * @param {string} label
 * @param {(query: string) => void} change
 * @param {string} [key] Keeps the query in the address.
 */
function searchBox(label, change, key) {
  const input = el("input", {
    type: "search", placeholder: label, "aria-label": label, spellcheck: "false",
    input: () => {
      change(input.value);
      if (key) address.record({ [key]: input.value }, "replace");
    },
  });
  if (key) address.watch(key, ([query = ""]) => change((input.value = query)));
  return input;
}
