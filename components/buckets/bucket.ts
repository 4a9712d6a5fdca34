import type * as pulumi from "@pulumi/pulumi";
import type { Cluster } from "../cluster/cluster";
import { folderOrigin } from "../config/origin";
import { fromInputs, type ValueMap } from "../config/values";
import { Deployment, identityOf } from "../deploy/deployment";
import { Inspector } from "../deploy/inspector";
import { Part } from "../deploy/part";
import { unitId } from "../plan/draft";
import { makePlan } from "../plan/plan";
import { lastStepOf } from "./plan";
import type { BucketConfig, BucketSpec } from "./schema";

export type BucketArgs = BucketConfig & {
  /** The cluster whose later components may use `ref()`. A bucket needs none of its own. */
  cluster?: Cluster;
};

interface Planned {
  name: string;
  opts?: pulumi.ComponentResourceOptions;
  deploy(part: Part): void;
}

/** A versioned, encrypted, private bucket for Terraform state. */
export class Bucket extends Part {
  /** Known once the bucket has all its settings. */
  readonly name: pulumi.Output<string>;

  constructor(
    private readonly key: string,
    { cluster, ...config }: BucketArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const planned = cluster ? cluster.join("buckets", key, config, undefined, opts) : planAlone(key, config, opts);
    super("Bucket", planned.name, planned.opts);
    planned.deploy(this);
    const { id, output } = lastStepOf({ key, spec: config as BucketSpec });
    this.name = Reflect.get(this.nodes[id] as pulumi.Resource, output) as pulumi.Output<string>;
  }

  /** The reference to it, for the `backend.bucket` of a run on the same cluster. */
  ref(): string {
    return `\${buckets.${this.key}}`;
  }
}

function planAlone(key: string, bucket: BucketConfig, opts?: pulumi.ComponentResourceOptions): Planned {
  const origin = folderOrigin(process.cwd());
  const plan = makePlan(fromInputs({ buckets: { [key]: bucket } }) as ValueMap, { identity: identityOf(key), origin });
  const inspector = new Inspector(plan, origin);
  return {
    name: key,
    opts,
    deploy(part) {
      const inspected = inspector.inspect(plan, plan.units, opts);
      new Deployment(inspector, part).deploy(plan.units, inspected, part, undefined, {
        id: unitId("bucket", key),
        part,
      });
    },
  };
}
