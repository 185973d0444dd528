// The JSON that html.c puts in the pages of report and rejit.

interface OverviewData extends PageData {
  trace: {
    path: string;
    format: string;
    start_time: string | null;
    duration_ms: number | null;
    events_lost: number;
    complete: boolean;
    sample_source: string | null;
    sample_interval_ms: number | null;
    idle_samples: number | null;
  };
  findings: Finding[];
  /** By the name of the option; null where it was not given. */
  filters: Record<string, string | number | null>;
  counter: string | null;
  /** Where this is set, every sum of samples is a weight in it, but for `samples` and `running`. */
  weightUnit: string | null;
  /** Only a frame that is its own subject has the last three, and a mark such as [merged] has no area. A tier of -1 is none, and -2 the JIT itself. */
  frames: [id: number, subject: number, tier: number, name?: string, module?: string | null, area?: number][];
  areas: string[];
  processesLeftOut: number;
  processes: ProcessData[];
}

interface ProcessData {
  pid: number | null;
  label: string;
  commandLine: string | null;
  managed: boolean;
  framework: boolean;
  runtime: string | null;
  arch: string | null;
  tiering: string;
  tieringBasis: string;
  tieringEvidence: string[];
  samples: number;
  total: number;
  named: number;
  waiting: number;
  tracing: number;
  benchmark?: string | null;
  nsPerOp?: number | null;
  timeline: TimelineData;
  /** As slices.h describes them. */
  slices: { step: number; edges: number[]; rows: string };
  sequences: { sequence: string[]; methods: number }[];
  /** Where the samples without a name are. The slices count them. */
  gaps: string[];
  /** This and `sequences` are as in schemas/report.schema.json. */
  jit: { timed: number; total_ms: number | null };
  flame: FlameData;
  flameWithWaits?: FlameData;
  methodCount: number;
  methods: MethodData[];
}

type Interval = [start: number | null, end: number | null, count: number | null];

interface Bucket {
  running: number;
  tiers: number[];
  inJit: number;
  unnamed: number;
  waiting: number;
  compiled: number[];
}

interface TimelineData {
  start: number;
  step: number;
  buckets: Bucket[];
  /** Each pair is during the warm-up, and after it. */
  warmUp?: {
    state: "none" | "over" | "not_over";
    end?: number;
    /** The JIT fell quiet later than early code gave way. */
    jitLast?: boolean;
    early: [number, number];
    managed: [number, number];
    jit: [number, number];
    running: [number, number];
  };
  pauses: Interval[];
  batches: Interval[];
  iterations: Interval[];
}

type VersionData = [
  tier: number, source: string, address: string | null, size: number | null, load: number | null,
  unload: number | null, jit: number | null, self: number, firstSample?: number, lastSample?: number,
];

/** How many there are, then the subject and the samples of each that was kept. */
type LinksData = number[];

/** Only a method without a name in the trace has the last two; its subject is 0. */
type MethodData = [
  subject: number, self: number, inclusive: number, waiting: boolean, nsPerOp: number | null,
  versions: VersionData[], callers: LinksData, callees: LinksData, name?: string, module?: string | null,
];
