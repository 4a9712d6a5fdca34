import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { folderOrigin } from "../config/origin";
import { fromInputs, merge, valueAt, type ValueMap } from "../config/values";
import { failWith } from "../config/problems";
import { after, Deployment, identityOf } from "../deploy/deployment";
import { Inspector } from "../deploy/inspector";
import type { Transform } from "../deploy/object";
import { Part } from "../deploy/part";
import { makePlan } from "../plan/plan";
import type { Plan, Unit } from "../plan/types";
import type { PlatformArgs } from "../platform";
import type { ClusterConfig } from "./schema";

/** With the settings that hold for every component on the cluster. */
export type ClusterArgs = ClusterConfig &
  Pick<PlatformArgs, "vars" | "mirror" | "repository" | "namespaces" | "vaults">;

/** What a component takes beside its config. */
export interface ComponentArgs {
  cluster: Cluster;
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
export class Cluster extends Part {
  /** @internal */
  readonly deployment: Deployment;
  private readonly inspector: Inspector;
  private config: ValueMap = {};

  constructor(name: string, args: ClusterArgs, opts?: pulumi.ComponentResourceOptions);
  /** @internal A Platform has planned the cluster, and deploys to it itself. */
  constructor(platform: string, args: Inspector, opts?: pulumi.ComponentResourceOptions);
  constructor(
    private readonly platform: string,
    args: ClusterArgs | Inspector,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const { inspector, config } =
      args instanceof Inspector ? { inspector: args, config: undefined } : planAlone(platform, args);
    super("Cluster", platform, opts);
    this.inspector = inspector;
    this.deployment = new Deployment(inspector, this);
    if (!config) return;
    const { plan } = inspector;
    this.config = config;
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
    const { origin } = this.inspector;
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
    const plan = makePlan(config, { identity: identityOf(this.platform), origin, growing: true });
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

function planAlone(platform: string, args: ClusterArgs): { inspector: Inspector; config: ValueMap } {
  const { vars, mirror, repository, namespaces, vaults, ...cluster } = args;
  const config = fromInputs({ cluster, vars, mirror, repository, namespaces, vaults }) as ValueMap;
  const origin = folderOrigin(process.cwd());
  const plan = makePlan(config, { identity: identityOf(platform), origin, growing: true });
  return { inspector: new Inspector(plan, origin), config };
}
