import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { nifi } from ".";

export type NifiArgs = WorkloadArgs<typeof nifi>;

/** An Apache NiFi cluster with its users and flows, protected from deletion by default. */
export class Nifi extends WorkloadComponent {
  constructor(name: string, args: NifiArgs, opts?: pulumi.ComponentResourceOptions) {
    super(nifi, name, args, opts);
  }
}
