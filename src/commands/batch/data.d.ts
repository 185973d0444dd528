// The JSON in the summary of a batch.

/** This and the next are as in schemas/batch.schema.json. */
interface BatchPair {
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

interface BatchTrace {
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
