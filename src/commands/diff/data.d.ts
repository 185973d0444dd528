// The JSON in the page of a diff.

type Verdict = "regressed" | "improved" | "inconclusive" | "unchanged" | "moved" | null;

interface Change {
  verdict: Verdict;
  reason: string | null;
  ratio: number | null;
  change: string;
  /** As measured, if `change` has the machine's speed taken out. */
  raw?: string;
  interval: string;
  pValue: number | null;
  runsNeeded?: number;
}

/** A mean over the runs, in its side's `unit`. */
interface Cost {
  cost: number | null;
}

interface CostChange extends Change {
  sides: (Cost | null)[];
}

type DiffInstruction = [place: string, text: string, self: number, calls?: string, observed?: number];

interface DiffListing {
  tiers: string[];
  /** The samples are those of the mean run, and not of one. */
  mean: boolean;
  /** Aligned. Absent if the page has no room. */
  rows?: (DiffInstruction | null)[][];
}

interface DiffSide {
  paths: string[];
  benchmark?: string;
  runtime: string | null;
  /** Of its costs: "ns", or what its counter counts; null for samples. */
  unit: string | null;
  cpuNsPerOp: number | null;
  /** What a sample of the flame graph adds to the mean run: ns per operation, or samples. */
  sampleCost: number;
  /** Not waiting, as a mean over the runs. */
  samples: number;
  nsPerOp: number | null;
  byTier: Record<string, number>;
}

interface DiffMethodSide extends Cost {
  self: number;
  inclusive?: number | null;
  size: number | null;
  sequence: string[];
  byTier: Record<string, number>;
}

interface DiffMethod extends Change {
  name: string;
  module: string | null;
  alsoChanged: string;
  /** An index into `groups`. */
  group?: number;
  code: "same" | "relocated" | "changed" | null;
  tiersChanged: boolean;
  listing?: DiffListing;
  sides: (DiffMethodSide | null)[];
}

interface Comparison {
  verdict: Verdict;
  headline: string;
  threshold: number;
  perOperation: boolean;
  whole: Change;
  cpu: Change;
  withinNoise: boolean;
  scale: string;
  notes: { code: string; message: string }[];
  /** The base, then the compare side; so are the two counts of `flame`, summed over the runs. */
  sides: DiffSide[];
  areas: (CostChange & { title: string })[];
  groups: (CostChange & { cause: string; members: string[] })[];
  byModule: boolean;
  /** The last is an index into `methods`, which may not reach it. */
  frames: [id: number, name: string, method: number][];
  flame: FlameData;
  methodCount: number;
  methods: DiffMethod[];
}

/** A plain diff has one, without a label. `remark` says why a case has no diff. */
interface DiffCase {
  label: string | null;
  remark: string | null;
  diff?: Comparison;
}

interface DiffData extends PageData {
  cases: DiffCase[];
}
