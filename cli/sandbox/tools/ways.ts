import { SandboxError } from "../error";
import type { ToolContext, WayName } from "./context";

/** One way to get a tool. */
export interface Way<T> {
  /** Completes "from ...". */
  origin: string;
  /** The tool, if it is on this machine already. Quick, and never uses the network. */
  find(): T | undefined;
  /** Throws a SandboxError that says why, if this way does not work here. */
  install(): Promise<T>;
}

export interface Obtained<T> {
  value: T;
  way: WayName;
  origin: string;
}

/** Takes what any allowed way has already, or else installs by the first that works. */
export async function obtain<T>(
  context: ToolContext,
  title: string,
  ways: Record<WayName, Way<T>>,
): Promise<Obtained<T>> {
  for (const way of context.ways) {
    const value = ways[way].find();
    if (value !== undefined) return { value, way, origin: ways[way].origin };
  }
  const failures: string[] = [];
  for (const way of context.ways) {
    const { origin } = ways[way];
    try {
      const value = await ways[way].install();
      context.report(`Got ${title} from ${origin}.`);
      return { value, way, origin };
    } catch (error) {
      if (!(error instanceof SandboxError)) throw error;
      failures.push(`- ${way}: ${error.message}`);
      const worthTelling = way !== "path" && way !== context.ways.at(-1);
      if (worthTelling) context.report(`Cannot get ${title} from ${origin}: ${error.message}`);
    }
  }
  if (context.ways.length === 1) failures.push("SLIPWAY_TOOLS allows only this way. Unset it to try the others.");
  throw new SandboxError([`Cannot get ${title}:`, ...failures].join("\n"));
}
