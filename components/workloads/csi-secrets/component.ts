import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { csiSecrets } from ".";

export type CsiSecretsArgs = WorkloadArgs<typeof csiSecrets>;

/** Secrets that pods mount through the Secrets Store CSI Driver. */
export class CsiSecrets extends WorkloadComponent {
  constructor(name: string, args: CsiSecretsArgs, opts?: pulumi.ComponentResourceOptions) {
    super(csiSecrets, name, args, opts);
  }
}
