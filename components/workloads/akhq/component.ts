import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { akhq } from ".";

export type AkhqArgs = WorkloadArgs<typeof akhq>;

/** A web console over `kafka` workloads. */
export class Akhq extends WorkloadComponent {
  constructor(name: string, args: AkhqArgs, opts?: pulumi.ComponentResourceOptions) {
    super(akhq, name, args, opts);
  }
}
