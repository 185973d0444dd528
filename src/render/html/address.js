// The view, kept after the "#" of the page's address as key=value&…, so that a link, a reload and Back restore it.
// A part of a page watches its key, and records what the user changes. A value is any text, from anyone.

/** @typedef {Record<string, string | string[] | null>} Changes Null and "" remove a key. */

class Address {
  constructor() {
    this.values = new URLSearchParams(location.hash.slice(1));
    /** @type {Map<string, {show: (values: string[]) => void, shown: string[]}>} */
    this.watchers = new Map();
    addEventListener("popstate", () => {
      this.values = new URLSearchParams(location.hash.slice(1));
      this.restore();
    });
  }

  /**
   * Has restore() call `show` when the key's values are not those shown, which at first are none.
   * A later watcher of a key takes the place of the earlier one.
   * @param {string} key
   * @param {(values: string[]) => void} show It must not record.
   */
  watch(key, show) {
    this.watchers.delete(key);
    this.watchers.set(key, { show, shown: [] });
  }

  /** Brings the page in line with the address, in the order of watching. Watchers that this adds are called too. */
  restore() {
    for (const [key, watcher] of this.watchers) {
      const values = this.values.getAll(key);
      if (JSON.stringify(values) !== JSON.stringify(watcher.shown)) watcher.show((watcher.shown = values));
    }
  }

  /**
   * Notes what the page now shows.
   * @param {Changes} changes
   * @param {"push" | "replace"} how Back undoes what was pushed. Typing replaces.
   */
  record(changes, how = "push") {
    this.change(changes, how);
    for (const [key, watcher] of this.watchers) if (key in changes) watcher.shown = this.values.getAll(key);
  }

  /**
   * Shows another view, as a link to it would.
   * @param {Changes} changes
   */
  visit(changes) {
    this.change(changes, "push");
    this.restore();
  }

  /**
   * @param {Changes} changes
   * @param {"push" | "replace"} how
   */
  change(changes, how) {
    const before = this.values.toString();
    for (const [key, value] of Object.entries(changes)) {
      this.values.delete(key);
      for (const one of value ? [value].flat() : []) this.values.append(key, one);
    }
    this.values.sort();
    if (this.values.toString() === before) return;
    try {
      history[how === "push" ? "pushState" : "replaceState"](null, "", `${location.href.split("#")[0]}#${this.values}`);
    } catch {
      // A sandboxed frame has no address to change. The page works without.
    }
  }
}

const address = new Address();
