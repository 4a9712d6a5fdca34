import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { helm } from ".";

export type HelmChartArgs = WorkloadArgs<typeof helm>;

/** A Helm release, with its CRDs kept apart. */
export class HelmChart extends WorkloadComponent {
  constructor(name: string, args: HelmChartArgs, opts?: pulumi.ComponentResourceOptions) {
    super(helm, name, args, opts);
  }
}
