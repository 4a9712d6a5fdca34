import { SandboxError } from "../error";
import type { ToolContext, WayName } from "./context";

export interface Installation<T> {
  /** The most that is left to do, on two cores. Absent for a download, whose time is the connection's. */
  minutes?: number;
  install(): Promise<T>;
}

/** One way to get a tool. */
export interface Way<T> {
  /** Completes "from ...". */
  origin: string;
  /** The tool, if it is on this machine already. Quick, and never uses the network. */
  find(): T | undefined;
  /** Installs nothing. Throws a SandboxError that says why, if this way is closed here. */
  prepare(): Promise<Installation<T>>;
}

export interface Tool<T> {
  title: string;
  ways: Record<WayName, Way<T>>;
}

export interface Obtained<T> {
  value: T;
  way: WayName;
  origin: string;
}

/** The way that a tool will be got. */
export interface Choice<T> extends Installation<T> {
  tool: Tool<T>;
  way: WayName;
  /** Why each earlier way was passed over. */
  failures: Failures;
}

type Failures = Partial<Record<WayName, string>>;

/** Takes what any allowed way has already, or else the first way that is open. */
export async function choose<T>(context: ToolContext, tool: Tool<T>, earlier: Failures = {}): Promise<Choice<T>> {
  const failures = { ...earlier };
  const untried = context.ways.filter((way) => !(way in failures));
  for (const way of untried) {
    const value = tool.ways[way].find();
    if (value !== undefined) return { tool, way, minutes: 0, failures, install: async () => value };
  }
  for (const way of untried) {
    try {
      return { tool, way, failures, ...(await tool.ways[way].prepare()) };
    } catch (error) {
      failures[way] = reasonOf(error);
    }
  }
  const lines = Object.entries(failures).map(([way, reason]) => `- ${way}: ${reason}`);
  if (context.ways.length === 1) lines.push("SLIPWAY_TOOLS allows only this way. Unset it to try the others.");
  throw new SandboxError([`Cannot get ${tool.title}:`, ...lines].join("\n"));
}

/** As `Promise.all`, but its error names every tool that cannot be had. */
export async function allChosen<T extends Promise<unknown>[]>(
  ...choices: T
): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  const reasons = (await Promise.allSettled(choices)).flatMap((one) =>
    one.status === "rejected" ? [reasonOf(one.reason)] : [],
  );
  if (reasons.length > 0) throw new SandboxError(reasons.join("\n"));
  return Promise.all(choices);
}

/** Says in one line what will be got from where, and how long that takes. It leaves out what takes no time. */
export function announce(context: ToolContext, choices: Choice<unknown>[]): void {
  const missing = choices.filter(({ minutes }) => minutes !== 0);
  if (missing.length === 0) return;
  const list = new Intl.ListFormat("en");
  const originOf = ({ tool, way }: Choice<unknown>): string => tool.ways[way].origin;
  const sources = [...new Set(missing.map(originOf))].map((origin) => {
    const titles = missing.filter((choice) => originOf(choice) === origin).map(({ tool }) => tool.title);
    return `${list.format(titles)} from ${origin}`;
  });
  const minutes = missing.reduce((sum, choice) => sum + (choice.minutes ?? 0), 0);
  const times = [
    ...(minutes > 0 ? [`up to ${minutes} min on two cores`] : []),
    ...(missing.some((choice) => choice.minutes === undefined)
      ? ["the time to download a few hundred MB at most"]
      : []),
  ];
  const why = missing.some(({ failures }) => failures.download) ? " without the official downloads" : "";
  context.report(`Getting tools${why} takes ${list.format(times)}, once: ${sources.join("; ")}.`);
}

/** A way that was open and then fails has met a real fault, so that is told before the next way is taken. */
export async function obtain<T>(context: ToolContext, choice: Choice<T>): Promise<Obtained<T>> {
  const { tool, way, failures } = choice;
  const { origin } = tool.ways[way];
  try {
    return { value: await choice.install(), way, origin };
  } catch (error) {
    const reason = reasonOf(error);
    const next = await choose(context, tool, { ...failures, [way]: reason });
    context.report(`Cannot get ${tool.title} from ${origin}: ${reason}`);
    announce(context, [next]);
    return obtain(context, next);
  }
}

function reasonOf(error: unknown): string {
  if (error instanceof SandboxError) return error.message;
  throw error;
}
