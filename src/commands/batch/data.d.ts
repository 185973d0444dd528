// The JSON in the summary of a batch.

/** This and the next three are as in schemas/batch.schema.json. */
interface BatchPage {
  page?: string | null;
  page_error?: string | null;
}

interface BatchCase {
  case: string;
  pid: number | null;
  iterations: number;
  ns_per_op: number | null;
  hottest: string | null;
}

interface BatchPair extends BatchPage {
  name: string;
  verdict: Verdict;
  slowdown: number | null;
  ratio: number | null;
  base: { traces: number; ns_per_op: number | null };
  compare: { traces: number; ns_per_op: number | null };
  method: string | null;
  method_ratio: number | null;
  method_change: string | null;
  diff: string | null;
  error: string | null;
}

interface BatchTrace extends BatchPage {
  path: string;
  status: "ok" | "incomplete" | "failed";
  report: string | null;
  error: string | null;
  findings: string[];
  missing: string | null;
  samples: number | null;
  named: number | null;
  hottest: string | null;
  ns_per_op: number | null;
  cases: BatchCase[];
  verdict: string | null;
  reason: string | null;
}

interface BatchData extends PageData {
  shard: number;
  shardCount: number;
  skipped: number;
  pairs: BatchPair[];
  traces: BatchTrace[];
}
