// Searching and filtering by what a page shows.

/**
 * The ways to read a query, the most literal first. Each tests the texts of one item.
 * @param {string} query Trimmed, and not empty.
 * @returns {((texts: string[]) => boolean)[]}
 */
function queryReadings(query) {
  /** @type {(part: string, texts: string[]) => boolean} */
  const holds = (part, texts) => texts.some((text) => text.toLowerCase().includes(part));
  const plain = query.toLowerCase();
  const words = plain.split(/\s+/);
  // "T1" is not "T1i", nor the end of "UInt16".
  const isTier = Object.keys(TIER_LOOKS).some((tier) => tierTexts(tier).includes(query));
  // Brackets, parentheses and dots alone are how names are written.
  const pattern = /[\^$*+?|\\{]/.test(query) ? regularExpression(query) : null;
  return [
    (texts) => isTier && texts.includes(query),
    (texts) => holds(plain, texts),
    (texts) => words.length > 1 && words.every((word) => holds(word, texts)),
    (texts) => pattern !== null && texts.some((text) => pattern.test(text)),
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

/**
 * The items that match, in the first reading of the query that finds any. An empty query finds all.
 * @template Item
 * @param {string} query
 * @param {Item[]} items
 * @param {(item: Item) => (string | null | undefined)[]} textsOf What the page shows of an item.
 */
function matching(query, items, textsOf) {
  if (!query.trim()) return new Set(items);
  const texts = items.map((item) => textsOf(item).flatMap((text) => (text ? printable(text) : [])));
  for (const test of queryReadings(query.trim())) {
    const found = items.filter((_, i) => test(texts[i]));
    if (found.length) return new Set(found);
  }
  return /** @type {Set<Item>} */ (new Set());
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
