// The JSON in the page of a diff.

type Verdict = "regressed" | "improved" | "inconclusive" | "unchanged" | null;

interface Change {
  verdict: Verdict;
  reason: string | null;
  ratio: number | null;
  change: string;
  interval: string;
  pValue: number | null;
}

interface DiffSide {
  paths: string[];
  runtime: string | null;
  /** What a sample of the flame graph adds to the mean run: ns per operation, or samples. */
  sampleCost: number;
  /** Not waiting, as a mean over the runs. */
  samples: number;
  nsPerOp: number | null;
  byTier: Record<string, number>;
}

interface DiffMethodSide {
  self: number;
  nsPerOp: number | null;
  size: number | null;
  sequence: string[];
  byTier: Record<string, number>;
}

interface DiffMethod extends Change {
  name: string;
  module: string | null;
  alsoChanged: string;
  scaled: boolean;
  sides: (DiffMethodSide | null)[];
}

interface DiffData extends PageData {
  verdict: Verdict;
  threshold: number;
  perOperation: boolean;
  whole: Change;
  scale: string;
  notes: { code: string; message: string }[];
  /** The base, then the compare side; so are the two counts of `flame`, summed over the runs. */
  sides: DiffSide[];
  byModule: boolean;
  /** The last is an index into `methods`, which may not reach it. */
  frames: [id: number, name: string, method: number][];
  flame: FlameData;
  methodCount: number;
  methods: DiffMethod[];
}
