import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { forseti } from ".";

export type ForsetiArgs = WorkloadArgs<typeof forseti>;

/** Forseti Security on GKE or on a VM, with its accounts, buckets, database and rules. */
export class Forseti extends WorkloadComponent {
  constructor(name: string, args: ForsetiArgs, opts?: pulumi.ComponentResourceOptions) {
    super(forseti, name, args, opts);
  }
}
