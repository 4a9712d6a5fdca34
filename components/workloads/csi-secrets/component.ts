import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { csiSecrets } from ".";
import type { CsiSecretsConfig } from "./args";

export type CsiSecretsArgs = ArgsOf<CsiSecretsConfig>;

/** Secrets that pods mount through the Secrets Store CSI Driver. */
export class CsiSecrets extends WorkloadComponent {
  constructor(name: string, args: CsiSecretsArgs, opts?: pulumi.ComponentResourceOptions) {
    super(csiSecrets, name, args, opts);
  }
}
