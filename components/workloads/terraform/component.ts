import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { terraform } from ".";

export type TerraformRunArgs = WorkloadArgs<typeof terraform>;

/** A Terraform module that an operator runs inside the cluster. */
export class TerraformRun extends WorkloadComponent {
  constructor(name: string, args: TerraformRunArgs, opts?: pulumi.ComponentResourceOptions) {
    super(terraform, name, args, opts);
  }
}
