import type * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import type { BucketConfig } from "./buckets/schema";
import { Cluster } from "./cluster/cluster";
import type { ClusterConfig } from "./cluster/schema";
import type { AnyInput } from "./config/fields";
import { folderOrigin } from "./config/origin";
import type { Origin, Report } from "./config/problems";
import type { mirrorSchema, namespaceSchema, repositorySchema } from "./config/spec";
import { fromInputs, mapValues, type ValueMap } from "./config/values";
import { after, identityOf } from "./deploy/deployment";
import { Inspector } from "./deploy/inspector";
import { guard } from "./deploy/guard";
import type { Transform } from "./deploy/object";
import { Part } from "./deploy/part";
import type { Survey } from "./deploy/survey";
import type { OperatorConfig } from "./operators/type";
import { installedOperators } from "./plan/charts";
import { makePlan } from "./plan/plan";
import type { Plan, Unit, WorkloadOutput } from "./plan/types";
import type { SecretConfig } from "./secrets/schema";
import type { VaultConfig } from "./secrets/vault-schema";
import type { BuiltInWorkloads } from "./workloads/registry";

/** By the value of `type`. Add a type of your own by declaration merging. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- only an interface can be merged into
export interface WorkloadTypes extends BuiltInWorkloads {}

export type WorkloadConfig = {
  [Name in keyof WorkloadTypes]: z.input<WorkloadTypes[Name]["schema"]> & { type: Name; forEach?: AnyInput };
}[keyof WorkloadTypes];

/** The keys of stack config, without `slipway:`. */
export interface PlatformArgs {
  cluster?: ClusterConfig;
  workloads?: Record<string, WorkloadConfig>;
  secrets?: Record<string, SecretConfig>;
  vaults?: Record<string, VaultConfig>;
  buckets?: Record<string, BucketConfig>;
  operators?: Record<string, OperatorConfig & Record<string, unknown>>;
  namespaces?: Record<string, z.input<typeof namespaceSchema>>;
  vars?: Record<string, AnyInput>;
  outputs?: Record<string, AnyInput>;
  repository?: z.input<typeof repositorySchema>;
  mirror?: z.input<typeof mirrorSchema>;
  /** Edits each Kubernetes object that the platform owns. */
  transform?: Transform;
}

export interface PlatformOptions extends pulumi.ComponentResourceOptions {
  /** @internal The files that the config came from, and what was found wrong in them. */
  source?: { origin: Origin; report: Report };
  /** @internal The units to deploy now, if not all. The others are still checked. */
  narrow?(plan: Plan): Unit[] | undefined;
  /** @internal */
  makeGate?: MakeGate;
}

/** Registers what checks the cluster before a plain `pulumi destroy`, if the program's surroundings allow that. */
export type MakeGate = (
  inputs: { platform: string } & pulumi.Inputs,
  opts: { parent: pulumi.Resource; dependsOn: Promise<pulumi.Resource[]> },
) => pulumi.Resource | undefined;

/** A cluster and all that runs on it. Invalid arguments throw a `ConfigError` before anything is registered. */
export class Platform extends Part {
  readonly cluster: Cluster;
  /** By workload key: its namespace, its address and the names of its Secrets. */
  readonly workloads: Record<string, WorkloadOutput>;
  /** The values of `outputs`. */
  readonly outputs: Record<string, pulumi.Output<unknown>>;
  /** Its components, by `operator NAME`, `secret NAME` and `workload KEY`. */
  readonly parts: ReadonlyMap<string, Part>;

  constructor(
    name: string,
    { transform, ...config }: PlatformArgs,
    { source, narrow, makeGate, ...opts }: PlatformOptions = {},
  ) {
    const { origin = folderOrigin(process.cwd()), report } = source ?? {};
    const plan = makePlan(fromInputs(config) as ValueMap, { identity: identityOf(name), origin, report });
    const inspector = new Inspector(plan, origin);
    const inspect = (): Promise<Survey> => inspector.inspect(plan, plan.units, opts, true);
    const early = plan.access ? undefined : inspect();
    super("Platform", name, early ? after(early, opts) : opts);

    this.cluster = new Cluster(name, inspector, { parent: this });
    const { deployment } = this.cluster;
    const inspected = early ?? inspect();
    const some = narrow?.(plan);
    deployment.deploy(some ?? plan.units, inspected, this, transform);
    if (some) deployment.prepare(plan.units);
    const guarded = guard(deployment, this, async (dependsOn) => {
      // Without an operator there is nothing to refuse. Dropping the gate runs it, so it stays to let one be abandoned.
      if (!makeGate || !((await inspected).abandons || installedOperators(plan).length > 0)) return undefined;
      const { kubeconfig, context } = inspector.connection?.providerArgs ?? {};
      const inputs = { kubeconfig, context, label: deployment.target.label, platform: name };
      return makeGate(inputs, { parent: this, dependsOn: dependsOn() });
    });
    this.include(guarded);
    this.parts = deployment.parts;
    for (const part of new Set(this.parts.values())) this.include(part.ready);
    this.workloads = plan.workloads;
    this.outputs = mapValues(plan.outputs, (value) => deployment.output(value, inspected));
  }
}
