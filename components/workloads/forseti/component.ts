import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { forseti } from ".";
import type { ForsetiConfig } from "./args";

export type ForsetiArgs = ArgsOf<ForsetiConfig>;

/** Forseti Security on GKE or on a VM, with its accounts, buckets, database and rules. */
export class Forseti extends WorkloadComponent {
  constructor(name: string, args: ForsetiArgs, opts?: pulumi.ComponentResourceOptions) {
    super(forseti, name, args, opts);
  }
}
