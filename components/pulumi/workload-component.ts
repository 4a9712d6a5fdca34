import type * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import type { WorkloadTraits } from "../core/spec/workload";
import type { ComponentArgs } from "./cluster";
import { Part } from "./part";

/** A type's config keys. A program has loops and conditions of its own, so `forEach` and `enabled` are left out. */
export type WorkloadArgs<Type extends { schema: z.ZodType }> = Omit<z.input<Type["schema"]>, "enabled"> & ComponentArgs;

/** One workload on its own. Its operators, namespace and secrets are inferred, as in a Platform. */
export class WorkloadComponent extends Part {
  readonly namespace: string;
  readonly address?: string;
  /** The names of the Secrets that it reads or writes. */
  readonly secrets: string[];

  constructor(
    type: Pick<WorkloadTraits, "name" | "component">,
    private readonly key: string,
    args: ComponentArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const { cluster, transform, ...config } = args;
    const joining = cluster.join("workloads", key, { ...config, type: type.name }, transform, opts);
    super(type.component, joining.name, joining.opts);
    joining.deploy(this);
    const { namespace = key, address, secrets = [] } = joining.plan.workloads[key] ?? {};
    [this.namespace, this.address, this.secrets] = [namespace, address, secrets];
  }

  /** The reference to one of its outputs, for another component's arguments. */
  ref(output: string): string {
    return `\${outputs.${this.key}.${output}}`;
  }
}
