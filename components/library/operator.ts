import type * as pulumi from "@pulumi/pulumi";
import type { OperatorConfig } from "../core/spec/operator";
import type { ComponentArgs } from "../pulumi/cluster";
import { Part } from "../pulumi/part";

/** An operator's own settings, such as `podSubdomains`, stand beside the common ones. */
export type OperatorArgs = OperatorConfig & ComponentArgs & Record<string, unknown>;

/** An operator from the catalog, named by its key there. Workloads bring theirs, so create one only to change it. */
export class Operator extends Part {
  constructor(name: string, { cluster, transform, ...config }: OperatorArgs, opts?: pulumi.ComponentResourceOptions) {
    const joining = cluster.join("operators", name, config, transform, opts);
    super("Operator", joining.name, joining.opts);
    joining.deploy(this);
  }
}
