import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "../pulumi/cluster";
import { Part } from "../pulumi/part";
import type { OperatorConfig, OperatorName } from "./operator-names";

/** An operator's own settings, such as `podSubdomains`, stand beside the common ones. */
export type OperatorArgs<Name extends string = string> = OperatorConfig<Name> & ComponentArgs;

/** An operator from the catalog, named by its key there. Workloads bring theirs, so create one only to change it. */
export class Operator<Name extends string = string> extends Part {
  constructor(name: OperatorName<Name>, args: OperatorArgs<Name>, opts?: pulumi.ComponentResourceOptions) {
    const { cluster, transform, ...config }: ComponentArgs = args;
    const joining = cluster.join("operators", name, config, transform, opts);
    super("Operator", joining.name, joining.opts);
    joining.deploy(this);
  }
}
