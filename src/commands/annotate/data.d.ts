// The JSON of html.c. A count that is 0 and a flag that is not set are left out.

type ListedInstruction = [offset: number, text: string, more: {
  self?: number;
  inCallee?: number;
  /** It is in or near a block with samples to speak of. */
  hot?: 1;
  /** How many loops it is in. */
  depth?: number;
  /** A funclet, or the cold part, starts here. */
  funclet?: 1;
  cold?: 1;
  label?: string;
  calls?: string;
  /** Only the samples show what it calls: so many methods. */
  observed?: number;
  /** Where it differs from the last instruction's. It is empty for no line. */
  line?: string;
}];

interface SampledOffset {
  offset: number;
  cold?: 1;
  self: number;
  il?: number;
  line: string;
}

interface VersionListing {
  tier: string;
  self?: number;
  /** Each list may be shorter than its count. */
  instructionCount?: number;
  instructions?: ListedInstruction[];
  /** Why there are no instructions, and an index into `remedies`. */
  lack?: string;
  remedy?: number;
  /** In place of the instructions. */
  offsetCount?: number;
  offsets?: SampledOffset[];
  inliningLost?: 1;
  inliningCount?: number;
  inlining?: [depth: number, name: string, refusal: string | null][];
}

interface ProcessData {
  listings: {
    atSafePoints: boolean;
    /** `method` is an index into the process's methods. */
    methods: { method: number; versions: VersionListing[] }[];
    remedies: (string | null)[];
  };
}
