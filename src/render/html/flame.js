// The flame graph, root at the top. Only what can be seen is drawn.

/**
 * @typedef {object} FlameNode
 * @property {number} frame
 * @property {number} depth
 * @property {number[]} samples One count for each series.
 * @property {number} value Its width.
 * @property {FlameNode | null} parent
 * @property {FlameNode[]} children In the order of the data: most samples first.
 */

/**
 * What the frames of one graph mean.
 * @typedef {object} FlameSource
 * @property {(frame: number) => string} name
 * @property {(frame: number) => ShownTexts} searchTexts
 * @property {(node: FlameNode) => Look} look
 * @property {(node: FlameNode, root: FlameNode) => Child[]} describe
 * @property {(frame: number) => (() => void) | undefined} opener What shows the frame's method, if anything does.
 * @property {() => {texts: ShownTexts, weight: number}[]} [wholeWeights] What is known to have at least that weight, merged or not.
 */

/** @typedef {(samples: number[]) => number} Weigher */

const FRAME_MERGED = 3;
const FLAME_ROW = 20;
const FLAME_LABEL_WIDTH = 30;
const FLAME_ROWS_SHOWN = 26;
const FLAME_KEYS = "Click or Enter zooms, Esc zooms out, arrow keys move, O opens the method.";

/**
 * @param {FlameData} data
 * @param {Weigher} width
 * @returns {FlameNode[]} The root, then those that have a width.
 */
function flameNodes({ nodes }, width) {
  /** @type {FlameNode[]} */
  const all = [];
  /** @type {FlameNode[]} */
  const path = [];
  for (let i = 0; i < nodes.length; i += 4) {
    const depth = nodes[i];
    const samples = [nodes[i + 2], nodes[i + 3]];
    const node = { depth, frame: nodes[i + 1], samples, value: width(samples), parent: path[depth - 1] ?? null, children: [] };
    if (depth && !node.value) continue;
    all.push((path[depth] = node));
    node.parent?.children.push(node);
  }
  return all;
}

/** @param {FlameNode[]} nodes */
function sumOfNodes(nodes) {
  return nodes.reduce((sum, node) => sum + node.value, 0);
}

/** @param {FlameNode} node */
function selfOfNode(node) {
  return node.value - sumOfNodes(node.children);
}

/** @param {FlameNode[]} nodes */
function widestNode(nodes) {
  return nodes.reduce((a, b) => (b.value > a.value ? b : a), nodes[0]);
}

class FlameGraph {
  /**
   * @param {FlameSource} source
   * @param {FlameData} data
   * @param {Weigher} width
   */
  constructor(source, data, width) {
    this.source = source;
    this.nodes = flameNodes(data, width);
    this.root = this.zoomed = this.selected = this.nodes[0];
    /** @type {string[]} The frames down to the one that was zoomed to. These samples may lack some. */
    this.path = [];
    this.height = 0;
    /** @type {Set<number> | null} The frames that the search found. */
    this.found = null;
    /** @type {{node: FlameNode, x: number, width: number}[]} */
    this.boxes = [];

    const { canvas, repaint } = drawing({
      "aria-label": `Flame graph. ${FLAME_KEYS}`,
      mousemove: (event) => this.tell(this.nodeAt(event) ?? this.selected),
      mouseleave: () => this.tell(this.selected),
      click: (event) => this.zoom(this.nodeAt(event) ?? this.zoomed),
      keydown: (event) => this.press(event),
      focus: () => this.repaint(),
      blur: () => this.repaint(),
    }, (pen, width, height) => this.paint(pen, width, height));
    this.canvas = canvas;
    this.repaint = repaint;
    this.sheet = el("div", {}, canvas);
    this.viewport = el("div", { class: "flame", tabindex: -1, scroll: repaint }, this.sheet);
    this.status = el("p", { class: "status", role: "status" });
    this.matches = el("span", { class: "matches", role: "status" });
    this.search = searchBox("Search frames", () => this.find(), "search");
    configure(this.search, { keydown: (event) => event.key === "Enter" && this.nextMatch() });
    this.reset = el("button", { click: () => { this.zoom(this.root); canvas.focus(); } }, "Zoom out");
    this.controls = [this.matches, this.search, this.reset];
    this.mergedNote = note();
    this.elements = [this.status, this.viewport, this.mergedNote];
    this.show(data, width, this.nodes);
    address.watch("zoom", ([path]) => {
      this.path = path?.split(".") ?? [];
      this.follow();
      // An opened method has brought itself into view.
      if (this.zoomed !== this.root && !address.values.has("open")) this.viewport.parentElement?.scrollIntoView({ block: "nearest" });
    });
  }

  /**
   * Changes the samples, and stays zoomed to the same path as far as it goes.
   * @param {FlameData} data
   * @param {Weigher} width
   */
  show(data, width, nodes = flameNodes(data, width)) {
    this.nodes = nodes;
    this.root = nodes[0];
    const merged = sumOfNodes(nodes.filter((node) => node.frame === FRAME_MERGED));
    fill(this.mergedNote, merged > 0 && [
      `To keep the page small, the branches of ${weightUnit ? "less" : "fewer"} than ${weighedSamples(data.minSamples)} in the whole run are summed as `,
      `[merged] under each frame. The stacks of ${weighedSamples(merged)} end there. The table is counted from whole stacks.`]);
    this.follow();
    this.find();
  }

  /**
   * Visits a node and those below it, left to right, while `visit` returns true.
   * @param {FlameNode} top
   * @param {(node: FlameNode, offset: number) => boolean} visit `offset` is the sum of the values to its left.
   */
  walk(top, visit) {
    const pending = [{ node: top, offset: 0 }];
    for (let item; (item = pending.pop()); ) {
      if (!visit(item.node, item.offset)) continue;
      let offset = item.node.children.reduce((sum, child) => sum + child.value, item.offset);
      for (const node of [...item.node.children].reverse()) pending.push({ node, offset: (offset -= node.value) });
    }
  }

  /** @param {FlameNode} node */
  zoom(node) {
    this.path = [];
    for (let above = node; above.parent; above = above.parent) this.path.unshift(String(above.frame));
    address.record({ zoom: this.path.join(".") });
    this.follow();
  }

  /** Zooms along the path, as far as it goes. */
  follow() {
    let node = this.root;
    for (let next; (next = node.children.find((child) => String(child.frame) === this.path[node.depth])); ) node = next;
    this.zoomed = node;
    let deepest = node.depth;
    let deepestWide = node.depth;
    this.walk(node, (below) => {
      deepest = Math.max(deepest, below.depth);
      if (below.value >= node.value / 40) deepestWide = Math.max(deepestWide, below.depth);
      return below.value >= node.value / 2000;
    });
    this.sheet.style.height = `${(deepest + 1) * FLAME_ROW}px`;
    // Thin, deep stacks are left to scrolling. It never shrinks, so that a click does not move the page.
    const height = Math.min(deepest + 1, deepestWide + 4, FLAME_ROWS_SHOWN) * FLAME_ROW;
    this.height = Math.max(this.height, height);
    this.canvas.style.height = this.viewport.style.height = `${this.height}px`;
    this.reset.disabled = node === this.root;
    // Its callees come into view, as far as that leaves two of its callers there.
    const wanted = Math.min((deepestWide + 1) * FLAME_ROW - this.height, (node.depth - 2) * FLAME_ROW);
    this.viewport.scrollTop = Math.max(this.viewport.scrollTop, wanted);
    this.select(node);
  }

  /** @param {FlameNode} node */
  select(node) {
    this.selected = node;
    const top = node.depth * FLAME_ROW;
    const view = this.viewport;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + FLAME_ROW - view.clientHeight));
    this.tell(node);
    this.repaint();
  }

  /** @param {FlameNode} node */
  tell(node) {
    const open = node === this.selected && this.source.opener(node.frame);
    fill(this.status, nameElement(this.source.name(node.frame)), this.source.describe(node, this.root),
      open && el("button", { class: "link", click: open }, "Open method"));
  }

  /**
   * The nodes that pass and are not inside another, which hold each of their samples once.
   * @param {(frame: number) => boolean | undefined} test
   */
  outermost(test = (frame) => this.found?.has(frame)) {
    /** @type {FlameNode[]} */
    const matches = [];
    this.walk(this.root, (node) => !(test(node.frame) && matches.push(node)));
    return matches;
  }

  find() {
    if (!this.search.value.trim()) {
      this.found = null;
      fill(this.matches);
      return this.repaint();
    }
    const frames = [...new Set(this.nodes.slice(1).map((node) => node.frame))];
    const wholes = this.source.wholeWeights?.() ?? [];
    const test = queryTest(this.search.value, [...frames.map(this.source.searchTexts), ...wholes.map(({ texts }) => texts)]);
    this.found = new Set(frames.filter((frame) => test(this.source.searchTexts(frame))));
    fill(this.matches, this.matchShare(this.found, wholes.reduce((most, { texts, weight }) => (weight > most && test(texts) ? weight : most), 0)));
    this.repaint();
  }

  /**
   * @param {Set<number>} found
   * @param {number} known The least that matches, merged or not.
   */
  matchShare(found, known) {
    const shown = sumOfNodes(this.outermost());
    const share = percent(shown, this.root.value);
    const possible = sumOfNodes(this.outermost((frame) => frame === FRAME_MERGED || found.has(frame)));
    if (possible === shown) return shown ? `${share} of the graph matches${this.selfShare(found, shown)}` : "No match";
    if (known > shown) return `At least ${percent(known, this.root.value)} matches: ${share} in sight, the rest in [merged]`;
    return shown ? `At least ${share} matches: [merged] may hide more` : "No match outside [merged]";
  }

  /**
   * What the matches have without their callees, if that is less and no merged frame hides some of it.
   * @param {Set<number>} found
   * @param {number} inclusive
   */
  selfShare(found, inclusive) {
    const self = this.nodes.reduce((sum, node) => sum + (found.has(node.frame) ? selfOfNode(node) : 0), 0);
    const exact = this.nodes.every((node) => node.frame !== FRAME_MERGED);
    return exact && self < inclusive ? `, ${percent(self, this.root.value)} self` : "";
  }

  nextMatch() {
    const matches = this.outermost().sort((a, b) => b.value - a.value);
    if (matches.length) this.zoom(matches[(matches.indexOf(this.zoomed) + 1) % matches.length]);
  }

  /**
   * What zooms to the widest frame that passes the test, and moves the focus to it.
   * @param {(frame: number) => boolean} test
   */
  opener(test) {
    const nodes = this.nodes.filter((node) => test(node.frame));
    if (!nodes.length) return undefined;
    return () => {
      this.zoom(widestNode(nodes));
      this.canvas.focus({ preventScroll: true });
      this.viewport.parentElement?.scrollIntoView();
    };
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const node = this.selected;
    const siblings = node.parent?.children ?? [node];
    /** @param {FlameNode | null | undefined} next */
    const move = (next) => {
      if (next) next.depth <= this.zoomed.depth ? this.zoom(next) : this.select(next);
    };
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => move(node.parent),
      ArrowDown: () => move(widestNode(node.children)),
      ArrowLeft: () => move(siblings[siblings.indexOf(node) - 1]),
      ArrowRight: () => move(siblings[siblings.indexOf(node) + 1]),
      Enter: () => this.zoom(node),
      Escape: () => this.zoom(this.root),
      o: () => this.source.opener(node.frame)?.(),
    };
    const action = actions[event.key === "O" ? "o" : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** @param {MouseEvent} event */
  nodeAt({ offsetX, offsetY }) {
    const depth = Math.floor((offsetY + this.viewport.scrollTop) / FLAME_ROW);
    return this.boxes.find(({ node, x, width }) => node.depth === depth && x <= offsetX && offsetX < x + width)?.node;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {number} width
   * @param {number} height
   */
  paint(pen, width, height) {
    const scrolled = this.viewport.scrollTop;
    const scale = width / (this.zoomed.value || 1);
    this.boxes = [];
    for (let node = this.zoomed.parent; node; node = node.parent) this.boxes.push({ node, x: 0, width });
    this.walk(this.zoomed, (node, offset) => {
      this.boxes.push({ node, x: offset * scale, width: node.value * scale });
      return node.value * scale >= 0.5 && node.depth * FLAME_ROW < scrolled + height;
    });
    const seen = this.boxes.filter(({ node }) => (node.depth + 1) * FLAME_ROW > scrolled);
    for (const box of seen) if (box.width >= FLAME_LABEL_WIDTH) noteShown(printable(this.source.name(box.node.frame)));
    for (const box of seen) this.paintBox(pen, box.node, box.x, box.node.depth * FLAME_ROW - scrolled, box.width);
    const box = this.boxes.find(({ node }) => node === this.selected);
    if (box && (document.activeElement === this.canvas || this.selected !== this.root)) {
      Object.assign(pen, { globalAlpha: 1, lineWidth: 2, strokeStyle: themeColour("ink") });
      pen.strokeRect(box.x + 1, box.node.depth * FLAME_ROW - scrolled + 0.5, Math.max(box.width - 3, 1), FLAME_ROW - 2);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {FlameNode} node
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  paintBox(pen, node, x, y, width) {
    const look = this.source.look(node);
    const dimmed = this.found ? !this.found.has(node.frame) : node.depth < this.zoomed.depth;
    pen.globalAlpha = dimmed ? 0.22 : 1;
    pen.fillStyle = paintOf(pen, look);
    pen.fillRect(x, y, width > 2 ? width - 1 : width, FLAME_ROW - 1);
    if (width < FLAME_LABEL_WIDTH) return;
    pen.globalAlpha = dimmed ? 0.7 : 1;
    pen.fillStyle = dimmed ? themeColour("ink") : INK_ON_COLOUR;
    const tagWidth = look.tag && width > 90 ? pen.measureText(look.tag).width + 6 : 0;
    if (tagWidth) pen.fillText(look.tag, x + width - tagWidth, y + FLAME_ROW / 2);
    const label = shortenedName(printable(this.source.name(node.frame)), (text) => pen.measureText(text).width <= width - tagWidth - 10);
    pen.fillText(label, x + 4, y + FLAME_ROW / 2);
  }
}
