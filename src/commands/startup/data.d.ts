// The JSON of html.c.

/** `samples` is null without true CPU samples, and a weight if the page has a `weightUnit`. */
interface JitCost {
  jit: number | null;
  samples: number | null;
}

/** The methods of a cause that have one module, or one remedy. */
interface CausePart extends JitCost {
  text: string | null;
  count: number;
}

interface JittedMethod extends JitCost {
  name: string;
  caller?: string;
  module: string | null;
  tier: string;
  load: number | null;
  detail: string | null;
  /** An index into the remedies of its cause. */
  remedy?: number;
}

interface StartupCause extends JitCost {
  cause: string;
  meaning: string;
  share: string;
  count: number;
  modules: CausePart[];
  remedies: CausePart[];
  /** The costliest first. There may be fewer than `count`. */
  methods: JittedMethod[];
}

interface StartupPhase {
  phase: string;
  title: string;
  time: number | null;
  note: string | null;
  /** Its nanoseconds in each slice. */
  slices: number[];
}

interface StartupProcess {
  pid: number | null;
  label: string;
  commandLine: string | null;
  framework: boolean;
  nativeAot: boolean;
  runtime: string | null;
  answer: string;
  leftOut: string;
  incomplete: string | null;
  from: number;
  to: number;
  sliceStart: number;
  sliceLength: number;
  phases: StartupPhase[];
  causes: StartupCause[];
}

interface StartupData extends PageData {
  trace: OverviewData["trace"];
  findings: Finding[];
  weightUnit: string | null;
  processesLeftOut: number;
  processes: StartupProcess[];
}
