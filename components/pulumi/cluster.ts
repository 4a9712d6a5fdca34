import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { failWith } from "../core/config/problems";
import { fromInputs, merge, valueAt, type ValueMap } from "../core/config/values";
import type { Plan, Unit } from "../core/plan/types";
import { makePlan } from "../core/planner";
import { after, Deployment, identityOf } from "./deployment";
import type { Inspector } from "./inspector";
import type { Transform } from "./manifest";
import { Part } from "./part";

/** What a component takes beside its config. */
export interface ComponentArgs {
  cluster: ClusterComponent;
  /** Edits each of its Kubernetes objects. */
  transform?: Transform;
}

/** A component that is planned, and waits to be made. */
export interface Joining {
  unit: Unit;
  plan: Plan;
  name: string;
  opts: pulumi.ComponentResourceOptions;
  deploy(part: Part): void;
}

/** Where components run. It makes each operator and namespace that they need, once. */
export class ClusterComponent extends Part {
  /** @internal */
  readonly deployment: Deployment;

  /** Without `config`, a Platform has planned the cluster and deploys to it itself. */
  constructor(
    private readonly platform: string,
    private readonly inspector: Inspector,
    private config: ValueMap = {},
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("Cluster", platform, opts);
    this.deployment = new Deployment(inspector, this);
    const { plan } = inspector;
    if (config.cluster !== undefined)
      this.deployment.deploy(plan.units, inspector.inspect(plan, plan.units, opts), this);
  }

  /** For resources of your own on this cluster. */
  get provider(): k8s.Provider {
    return (
      this.deployment.target.provider ??
      failWith(this.inspector.origin, ["cluster"], "is not set, so there is no provider; add it")
    );
  }

  /** @internal Plans one more entry together with all before it, so that it can refer to them. */
  join(
    section: "workloads" | "secrets" | "operators" | "buckets",
    key: string,
    entry: object,
    transform?: Transform,
    opts?: pulumi.ComponentResourceOptions,
  ): Joining {
    const { catalog, origin } = this.inspector;
    const path = [section, key];
    const id = `${section.slice(0, -1)} ${key}`;
    if (this.config.cluster === undefined)
      failWith(origin, path, "cannot join a Platform's cluster; add it to the Platform, or create a Cluster");
    if (this.deployment.parts.has(id) || valueAt(this.config, path) !== undefined) {
      failWith(
        origin,
        path,
        "is on this cluster already; give it another name or, for an operator, create it before what needs it",
      );
    }
    const config = merge(this.config, { [section]: { [key]: fromInputs(entry, path) } });
    const plan = makePlan(config, { catalog, identity: identityOf(this.platform), origin, growing: true });
    const units = this.deployment.additions(plan);
    const unit =
      units.find((added) => added.id === id) ?? failWith(origin, path, "makes nothing; leave the component out");
    this.config = config;

    const inspected = this.inspector.inspect(plan, units, opts);
    return {
      unit,
      plan,
      name: `${this.platform}/${unit.name}`,
      opts: after(Promise.all([inspected, this.deployment.pinned]), opts),
      deploy: (part) => this.deployment.deploy(units, inspected, this, transform, { id, part }),
    };
  }
}
