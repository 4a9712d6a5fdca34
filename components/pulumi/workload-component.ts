import type * as pulumi from "@pulumi/pulumi";
import type { z } from "zod";
import { refOf } from "../core/plan/names";
import type { Manifest } from "../core/plan/types";
import type { WorkloadTraits } from "../core/spec/workload";
import { resourceName } from "../kube/ownership";
import type { ComponentArgs, Joining } from "./cluster";
import { Part } from "./part";
import { handOut } from "./references";

/** A workload's config keys as arguments. A program has loops and conditions, so it needs no `forEach` or `enabled`. */
export type ArgsOf<Config> = Omit<Config, "enabled"> & ComponentArgs;

/** The arguments of a component for a workload type of your own. */
export type WorkloadArgs<Type extends { schema: z.ZodType }> = ArgsOf<z.input<Type["schema"]>>;

/** One workload on its own. Its operators, namespace and secrets are inferred, as in a Platform. */
export class WorkloadComponent extends Part {
  /** The namespace that it runs in. */
  readonly namespace: string;
  /** Where it is reached, if its type has an address and that is known before deployment. */
  readonly address?: string;
  /** The names of the Secrets that it reads or writes. */
  readonly secrets: string[];
  readonly #joined: Pick<Joining, "unit" | "outputOf">;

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
    this.#joined = { unit: joining.unit, outputOf: joining.outputOf };
    const { namespace = key, address, secrets = [] } = joining.plan.workloads[key] ?? {};
    [this.namespace, this.address, this.secrets] = [namespace, address, secrets];
  }

  /** The reference to one of its outputs, for plain text in another component's arguments. */
  ref(output: string): string {
    return handOut(`\${outputs.${this.key}.${output}}`, `run.output("${output}")`);
  }

  /** For a subclass's typed outputs: one of those that its type publishes. A key that it lacks throws at once. */
  protected publishedOutput(key: string): pulumi.Output<unknown> {
    return this.#joined.outputOf({ type: "output", name: this.key, key });
  }

  /** For a subclass's typed outputs: its planned objects of one kind, each with its resource. */
  protected objectsOfKind(kind: string): { manifest: Manifest; resource: pulumi.Resource }[] {
    return this.#joined.unit.steps.flatMap((step) => {
      if (step.type !== "object" || step.manifest.kind !== kind) return [];
      const resource = this.nodes[resourceName("", refOf(step.manifest))];
      return resource ? { manifest: step.manifest, resource } : [];
    });
  }
}
