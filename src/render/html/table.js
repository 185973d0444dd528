// A table to sort and filter. It draws a page of rows at a time, so its length costs nothing.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {(row: Row) => number | string | null} [key] What it sorts by; null comes last.
 * @property {"number" | "wide" | "wrap"} [kind] The cell of a wide column opens the row.
 * @property {boolean} [spare] A narrow window does without it.
 * @property {boolean} [ascending] For a number that is read from low to high.
 */

const ROWS_AT_FIRST = 30;
const ROWS_AT_ONCE = 200;

/**
 * The name of each row, with a number after it where an earlier row has the same.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} nameOf
 */
function distinctNames(rows, nameOf) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return new Map(rows.map((row) => {
    const name = nameOf(row);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return [row, count > 1 ? `${name} #${count}` : name];
  }));
}

/** @param {{kind?: string, spare?: boolean}} column */
function columnClass({ kind, spare }) {
  return spare ? `${kind ?? ""} spare` : kind;
}

/** @template Row */
class DataTable {
  /**
   * @param {(Column<Row> | false)[]} columns
   * @param {Row[]} rows
   * @param {object} options
   * @param {string} [options.sortBy]
   * @param {(row: Row) => Node} [options.detail] What a row opens to.
   * @param {[key: string, name: (row: Row) => string]} [options.inAddress] Keeps the names of the opened rows in the address.
   * @param {number} [options.pageSize]
   */
  constructor(columns, rows, { sortBy, detail, inAddress, pageSize = ROWS_AT_FIRST } = {}) {
    this.columns = columns.filter((column) => column !== false);
    this.rows = this.given = rows;
    this.detail = detail;
    this.pageSize = this.shown = pageSize;
    /** @type {(row: Row) => boolean} */
    this.keep = () => true;
    /** @type {Set<Row>} */
    this.opened = new Set();
    /** @type {Row[]} Shown above the others, whatever the filter. */
    this.pinned = [];
    this.headers = this.columns.map((column) => el("th", { scope: "col", class: columnClass(column) },
      column.key ? el("button", { class: "plain", click: () => this.sort(column) }, column.title) : column.title));
    this.body = el("tbody");
    this.footer = el("p", { class: "note" });
    this.element = el("div", {},
      el("div", { class: "scroll" }, el("table", {}, el("thead", {}, el("tr", {}, this.headers)), this.body)), this.footer);
    const first = this.columns.find((column) => column.title === sortBy);
    if (first) this.sort(first);
    else this.draw();
    this.addressKey = inAddress?.[0];
    this.names = inAddress ? distinctNames(rows, inAddress[1]) : new Map();
    if (!this.addressKey) return;
    address.watch(this.addressKey, (names) => {
      this.opened = new Set(rows.filter((row) => names.includes(this.names.get(row))));
      this.refresh();
      this.body.querySelector(".detail")?.previousElementSibling?.scrollIntoView({ block: "center" });
    });
  }

  /** Sorts and filters again, after what the columns read has changed. An open row stays in sight. */
  refresh() {
    this.order();
    const seen = new Set(this.rows.filter(this.keep).slice(0, this.shown - this.opened.size));
    this.pinned = [...this.opened].filter((row) => !seen.has(row));
    this.draw();
  }

  recordOpened() {
    if (this.addressKey) address.record({ [this.addressKey]: [...this.opened].map((row) => this.names.get(row)) });
  }

  /** @param {Column<Row>} column */
  sort(column) {
    const header = this.headers[this.columns.indexOf(column)];
    const before = header.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : (column.ascending ?? column.kind !== "number");
    for (const other of this.headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    this.order();
    this.filter(this.keep);
  }

  /** Sorts as the headers say. */
  order() {
    const at = this.headers.findIndex((header) => header.hasAttribute("aria-sort"));
    if (at < 0) return;
    const ascending = this.headers[at].getAttribute("aria-sort") === "ascending";
    const keyed = this.given.map((row) => ({ row, key: this.columns[at].key?.(row) ?? null }));
    keyed.sort(({ key: a }, { key: b }) =>
      a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b === ascending ? -1 : 1);
    this.rows = keyed.map(({ row }) => row);
  }

  /** @param {(row: Row) => boolean} keep */
  filter(keep) {
    this.keep = keep;
    this.pinned = [];
    this.shown = this.pageSize;
    this.draw();
  }

  /**
   * Keeps the rows that match what was typed.
   * @param {string} query
   * @param {(row: Row) => ShownTexts} textsOf
   */
  search(query, textsOf) {
    const found = matching(query, this.rows, textsOf);
    this.filter((row) => found.has(row));
  }

  /**
   * Opens a row at the top of the table, and moves the focus to it.
   * @param {Row} row
   */
  reveal(row) {
    this.pinned = [row];
    this.opened = new Set([row]);
    this.recordOpened();
    this.draw();
    this.body.querySelector("button")?.focus({ preventScroll: true });
    this.element.parentElement?.scrollIntoView();
  }

  draw() {
    const kept = [...this.pinned, ...this.rows.filter((row) => !this.pinned.includes(row) && this.keep(row))];
    fill(this.body, kept.slice(0, this.shown).flatMap((row) => this.rowElements(row)));
    const more = () => {
      const firstNew = this.body.rows.length;
      this.shown += ROWS_AT_ONCE;
      this.draw();
      configure(this.body.rows[firstNew], { tabindex: -1 }).focus();
    };
    fill(this.footer, !kept.length && "Nothing matches.",
      kept.length > this.shown && [`${commas(this.shown)} of ${commas(kept.length)} `, el("button", { click: more }, "Show more")]);
  }

  /** @param {Row} row */
  rowElements(row) {
    const detail = this.detail;
    const holder = el("td", { colspan: this.columns.length });
    const below = el("tr", { class: "detail" }, holder);
    const opener = el("button", { class: "plain opener", "aria-expanded": String(this.opened.has(row)) });
    const line = el("tr", {}, this.columns.map((column) => {
      const cell = el("td", { class: columnClass(column) }, column.cell(row));
      if (column.kind !== "wide") return cell;
      configure(cell, { title: cell.textContent });
      return detail ? fill(cell, fill(opener, [...cell.childNodes])) : cell;
    }));
    if (!detail) return [line];
    configure(opener, {
      click: () => {
        if (this.opened.delete(row)) {
          below.remove();
        } else {
          this.opened.add(row);
          fill(holder, detail(row));
          line.after(below);
        }
        configure(opener, { "aria-expanded": String(this.opened.has(row)) });
        this.recordOpened();
      },
    });
    if (!this.opened.has(row)) return [line];
    fill(holder, detail(row));
    return [line, below];
  }
}

/**
 * A column of numbers, which is empty where the value is null.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number | null} key
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
function numberColumn(title, key, format = commas) {
  return {
    title, key, kind: "number",
    cell: (row) => {
      const value = key(row);
      return value === null ? "" : format(value);
    },
  };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string | null} key
 * @param {Column<Row>["kind"]} [kind]
 * @returns {Column<Row>}
 */
function textColumn(title, key, kind) {
  return { title, key, kind, cell: key };
}

/**
 * @template {{name: string}} Row
 * @returns {Column<Row>}
 */
function methodColumn() {
  return { title: "Method", kind: "wide", key: (row) => row.name.toLowerCase(), cell: (row) => nameElement(row.name) };
}
