// The JSON of benchmark_html.c.

interface MeasuredIteration {
  start: number;
  time: number;
  nsPerOp: number | null;
  samples: number;
  samplesLost: boolean;
  compiled: number | null;
  /** Weights. */
  byTier: Record<string, number>;
}

interface ProcessData {
  /** With --benchmark. There may be fewer iterations than their count. */
  measured?: { iterationCount: number; iterations: MeasuredIteration[] };
}

interface CaseLaunch {
  label: string;
  pid: number | null;
  iterations: number;
  nsPerOp: number | null;
  /** An index into `processes`, unless the page leaves it out. */
  process?: number;
}

interface OverviewData {
  caseCount: number;
  cases: CaseLaunch[];
}
