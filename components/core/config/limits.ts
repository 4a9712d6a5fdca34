// How large a config may be. docs/limits.md states these numbers, and a test holds the two together.
import { KeyError, type Path, type Report } from "./problems";

export const LIMITS = {
  fileBytes: 32 * 2 ** 20,
  yamlTokens: 3_000_000,
  nesting: 200,
  values: 5_000_000,
  characters: 200_000_000,
  includedFiles: 10_000,
  includeDepth: 50,
  workloads: 20_000,
  fleetClusters: 2_000,
  fleetWorkloads: 100_000,
};

export type Limit = keyof typeof LIMITS;

const MULTIPLIED = "look for aliases, vars, `forEach` or templates that multiply each other, or split the stack";

const MESSAGES: Record<Limit, (most: string) => string> = {
  fileBytes: (most) => `is larger than ${most} bytes; split it into several files`,
  yamlTokens: (most) => `has more than ${most} YAML tokens by this line; split it into several files`,
  nesting: (most) => `is nested more than ${most} levels deep; flatten it`,
  values: (most) => `takes the config past ${most} values; ${MULTIPLIED}`,
  characters: (most) => `takes the config past ${most} characters of text; ${MULTIPLIED}`,
  includedFiles: (most) => `takes the stack past ${most} included files; narrow the glob, or join some files`,
  includeDepth: (most) => `makes a chain of more than ${most} included files; include them side by side`,
  workloads: (most) => `takes the stack past ${most} workloads; split it into several stacks`,
  fleetClusters: (most) => `has more than ${most} clusters; split the fleet`,
  fleetWorkloads: (most) => `takes the fleet past ${most} workloads on all its clusters; split the fleet`,
};

export function pastLimit(limit: Limit): string {
  return MESSAGES[limit](LIMITS[limit].toLocaleString("en-US"));
}

/** An error shows only the start of a path, because one that is nested too deeply would fill the screen. */
const MOST_KEYS_SHOWN = 8;

/** A config is past a limit. Unlike other faults, this one stops the reading at once. */
export class LimitError extends KeyError {
  constructor(path: Path, reason: string) {
    super(path.slice(0, MOST_KEYS_SHOWN), reason);
  }
}

export function holdTo(limit: Limit, amount: number, path: Path): void {
  if (amount > LIMITS[limit]) throw new LimitError(path, pastLimit(limit));
}

/**
 * Runs `work`. If that hits a limit, throws the limit's error with its position, along with the errors found before it.
 */
export function reportingLimits<T>(report: Report, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
    report.error(error.at, error.reason);
    throw report.failure();
  }
}

interface Size {
  values: number;
  characters: number;
  depth: number;
}

/** Counts the size of a config as it is expanded, and stops at the limits before the memory is spent. */
export class Budget {
  private values = 0;
  private characters = 0;
  private readonly sizes = new WeakMap<object, Size>();

  /** `partsOf` gives what an object holds, if that is not its own entries. */
  constructor(private readonly partsOf = (value: object): object => value) {}

  /** Counts one value and its key, without what a list or a map holds. */
  count(value: unknown, path: Path): void {
    this.spend({ values: 1, characters: lengthOf(value) + lengthOf(path.at(-1)), depth: 0 }, path);
  }

  /** Counts a value and all that it holds. A value that was counted before is not walked again. */
  countAll(value: unknown, path: Path): void {
    this.spend(this.sizeOf(value, [...path]), path);
  }

  private spend({ values, characters, depth }: Size, path: Path): void {
    holdTo("nesting", path.length + depth, path);
    holdTo("values", (this.values += values), path);
    holdTo("characters", (this.characters += characters), path);
  }

  private sizeOf(value: unknown, trail: (string | number)[]): Size {
    if (typeof value !== "object" || value === null) return { values: 1, characters: lengthOf(value), depth: 0 };
    const known = this.sizes.get(value);
    if (known) return known;
    holdTo("nesting", trail.length, trail);
    const size = { values: 1, characters: 0, depth: 0 };
    const parts = this.partsOf(value);
    for (const [key, item] of Array.isArray(parts) ? parts.entries() : Object.entries(parts)) {
      trail.push(key);
      const inner = this.sizeOf(item, trail);
      trail.pop();
      size.values += inner.values;
      size.characters += inner.characters + lengthOf(key);
      size.depth = Math.max(size.depth, inner.depth + 1);
    }
    this.sizes.set(value, size);
    return size;
  }
}

function lengthOf(value: unknown): number {
  return typeof value === "string" ? value.length : 0;
}
