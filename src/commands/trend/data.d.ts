// clrtrace.trend/1, with a sentence as `text` for each part, and names as people read them.

type TrendVerdict = "regressed" | "improved" | "inconclusive" | "unchanged";

interface TrendData extends PageData {
  verdict: TrendVerdict;
  threshold: number;
  text: string;
  series: TrendSeries[];
  skipped: { path: string; reason: string }[];
}

interface TrendSeries {
  name: string;
  benchmark: string | null;
  verdict: TrendVerdict;
  text: string;
  unit: string;
  measure_note: string | null;
  points: TrendPoint[];
  segments: { index: number; count: number; mean: number; medians: number[] }[];
  between_modes: TrendEvidence | null;
  changes: TrendChange[];
}

interface TrendPoint {
  path: string;
  trace: string;
  runtime: string | null;
  ns_per_op: number | null;
  value: number;
  outlier: boolean;
  mode: "fast" | "slow" | null;
}

interface TrendMethod {
  name: string;
  verdict: TrendVerdict | "moved" | null;
  ratio: number | null;
  change: string;
  base_share: number | null;
  compare_share: number | null;
  detail?: string | null;
}

interface TrendEvidence {
  text: string;
  error: string | null;
  methods: TrendMethod[];
  areas: TrendMethod[];
}

interface TrendChange extends TrendEvidence {
  index: number;
  verdict: "regressed" | "improved";
  change: string;
  test: string;
}
