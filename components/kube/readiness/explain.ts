// Turns a finding into what may be shown: with the last warning and the last lines of the log, and without secrets.
import { stripVTControlCharacters } from "node:util";
import type { Verdict } from "../../core/plugins/hooks";
import { ApiError } from "../api";
import { warningsAbout } from "./events";
import { redactor, redactorFor } from "./redact";
import { unlessForbidden, type Snapshot } from "./snapshot";
import { inWords, type Finding } from "./verdict";

export interface Explained extends Pick<Verdict, "state" | "cause" | "next"> {
  /** The object that the cause is about. */
  object?: string;
  /** The last lines of the container that failed. */
  lines?: string[];
}

const [LINES, LONGEST_LINE] = [15, 400];

/** `secrets` are values to hide that may be in no Secret of the object's namespace. */
export async function explain(cluster: Snapshot, finding: Finding, secrets: string[] = []): Promise<Explained> {
  const { state, object, next, ref, events, log } = finding;
  if (state === "ready") return { state };
  if (!ref) return { state, object, cause: finding.cause, next };

  const namespace = log?.namespace ?? ref.namespace ?? "default";
  const [hidesStored, [warning], text] = await Promise.all([
    cluster.once(`secrets in ${namespace}`, () => redactorFor(cluster.api, namespace).catch(unlessForbidden)),
    !events || log || (finding.cause?.startsWith("pod ") && state === "failed")
      ? []
      : warningsAbout(cluster, events, ref.namespace),
    // Read more lines than are shown, so that a secret of several lines is seen whole, and hidden, before the cut.
    log && cluster.api.log(log, { tailLines: String(LINES * 10) }).catch(noLog),
  ]);
  const hidesGiven = redactor(secrets);
  const hide = (said: string): string => hidesGiven((hidesStored ?? String)(stripVTControlCharacters(said)));
  const addsDetail = warning && !finding.cause?.includes(warning.message ?? "");
  const cause = addsDetail ? `${finding.cause}; last warning: ${inWords(warning)}` : finding.cause;
  // Without the right to read Secrets, they cannot be hidden in a log, so no log is shown.
  const lines = hidesStored && text?.trim() ? hide(text).trimEnd().split(/\r?\n/).slice(-LINES) : undefined;
  return {
    state,
    object,
    cause: cause && hide(cause),
    next,
    ...(lines && { lines: lines.map((line) => line.replace(/[^\P{Cc}\t]/gu, " ").slice(0, LONGEST_LINE)) }),
  };
}

/** The pod may be gone, or its node out of reach. */
function noLog(error: unknown): undefined {
  if (error instanceof ApiError) return undefined;
  throw error;
}
