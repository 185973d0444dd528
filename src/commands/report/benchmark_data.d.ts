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
  measured?: { label: string; iterationCount: number; iterations: MeasuredIteration[] };
  /** Without it: the labels of the cases that the process measured. */
  cases?: string[];
}
