// The JSON that any page may hold; a command's folder declares its own. Times are milliseconds from the
// start of the trace, and a tier is an index into `tiers` unless it is a string.

interface PageData {
  view: string;
  version: string;
  tiers: string[];
}

interface FlameData {
  minSamples: number;
  merged: number;
  /** Depth, frame and two counts for each node; parents come before their children. */
  nodes: number[];
}

interface Finding {
  code: string;
  severity: "error" | "warning" | "info";
  pid: number | null;
  message: string;
  remedy: string | null;
}
