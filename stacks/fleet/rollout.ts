// Runs one operation over a fleet's clusters.
import { ConfigError, suggest, type Problem } from "../../components/core/config/problems";
import { destroyStack } from "../automation/destroy";
import { deployJob, driftJob, previewJob, stacksInUse } from "../automation/operations";
import type { Changes, ResourceChange, Result, StackOptions } from "../automation/types";
import type { Fleet, Member } from "./file";
import { jobOf, planMembers } from "./member";
import { inWaves } from "./waves";

export type FleetOperation = "preview" | "up" | "drift" | "destroy";

export interface ClusterReport {
  cluster: string;
  /** Undefined for a cluster that is no longer in the fleet file. */
  wave?: number;
  state: "waiting" | "running" | "done" | "drifted" | "failed" | "skipped";
  /** The resource being worked on. */
  activity?: string;
  changes?: Changes;
  resources?: ResourceChange[];
  error?: string;
}

export interface FleetReport {
  clusters: ClusterReport[];
  /** Stacks that hold resources, but whose cluster is no longer in the file. */
  dropped: string[];
  warnings: Problem[];
}

interface RolloutOptions {
  only?: string[];
  /** Once aborted, no more clusters are started. */
  stop?: AbortSignal;
  /** Like `stop`, but also cancels the clusters in progress. */
  signal?: AbortSignal;
  /** Called before the first cluster is touched. */
  onWarnings?(warnings: Problem[]): void;
  onProgress?(clusters: readonly ClusterReport[]): void;
}

export async function runFleet(
  fleet: Fleet,
  operation: FleetOperation,
  { only, stop, signal, onWarnings, onProgress }: RolloutOptions,
): Promise<FleetReport> {
  const members = fleet.members.filter(({ key }) => only?.includes(key) ?? true);
  // `destroy` skips validation, so that an app with broken config can still be removed.
  const { warnings } = operation === "destroy" ? { warnings: [] } : planMembers(fleet, members);
  onWarnings?.(warnings);

  const keys = fleet.members.map(({ key }) => key);
  const dropped = (await stacksInUse(fleet.name)).filter((stack) => !keys.includes(stack));
  const choices = operation === "destroy" ? [...keys, ...dropped] : keys;
  const unknown = only?.filter((key) => !choices.includes(key)) ?? [];
  if (unknown.length > 0) {
    throw new ConfigError(
      unknown.map((key) => ({
        path: "--only",
        message: `there is no cluster "${key}"; ${suggest(key, choices, "check its key")}`,
      })),
    );
  }

  const clusters: ClusterReport[] = [
    ...members.map(({ key, wave }) => ({ cluster: key, wave, state: "waiting" as const })),
    ...dropped.filter((key) => only?.includes(key)).map((key) => ({ cluster: key, state: "waiting" as const })),
  ];
  const update = (row: ClusterReport, change: Partial<ClusterReport>): void => {
    Object.assign(row, change);
    onProgress?.(clusters);
  };
  const work = async (row: ClusterReport): Promise<boolean> => {
    update(row, { state: "running" });
    const member = members.find(({ key }) => key === row.cluster);
    const onEvent: StackOptions["onEvent"] = (event) =>
      event.event === "started" && update(row, { activity: event.name });
    try {
      const options = { project: fleet.name, stack: row.cluster, pulumiConfig: member?.pulumiConfig, signal, onEvent };
      const { changes, resources } = await runOn(fleet, member, operation, options);
      update(row, {
        changes,
        resources,
        activity: undefined,
        state: operation === "drift" && resources.length > 0 ? "drifted" : "done",
      });
    } catch (error) {
      update(row, { state: "failed", activity: undefined, error: (error as Error).message });
    }
    return row.state !== "failed";
  };

  // `preview` and `drift` change nothing, so they ignore waves and failures, and report on every cluster.
  const changes = operation === "up" || operation === "destroy";
  const waves = [...new Set(clusters.map(({ wave }) => wave))].map((wave) =>
    clusters.filter((row) => row.wave === wave),
  );
  const order = !changes ? [clusters] : operation === "destroy" ? waves.reverse() : waves;
  const limits = {
    parallel: fleet.parallel,
    maxFailures: changes ? fleet.maxFailures : Infinity,
    signal: AbortSignal.any([stop ?? [], signal ?? []].flat()),
  };
  for (const row of await inWaves(order, limits, work)) update(row, { state: "skipped" });
  return { clusters, dropped: dropped.filter((key) => !only?.includes(key)), warnings };
}

function runOn(
  fleet: Fleet,
  member: Member | undefined,
  operation: FleetOperation,
  options: StackOptions,
): Promise<Result> {
  if (operation === "destroy" || !member) return destroyStack(options);
  const job = jobOf(fleet, member);
  if (operation === "up") return deployJob(job, { ...options, refresh: true });
  return operation === "drift" ? driftJob(job, options) : previewJob(job, options);
}
