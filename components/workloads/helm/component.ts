import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { helm } from ".";
import type { HelmChartConfig } from "./args";

export type HelmChartArgs = ArgsOf<HelmChartConfig>;

/** A Helm release, with its CRDs kept apart. */
export class HelmChart extends WorkloadComponent {
  constructor(name: string, args: HelmChartArgs, opts?: pulumi.ComponentResourceOptions) {
    super(helm, name, args, opts);
  }
}
