import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { akhq } from ".";
import type { AkhqConfig } from "./args";

export type AkhqArgs = ArgsOf<AkhqConfig>;

/** A web console over `kafka` workloads. */
export class Akhq extends WorkloadComponent {
  /** The URL of its pages: that of its `ingress`, or else one inside the cluster. */
  declare readonly address: string;

  constructor(name: string, args: AkhqArgs, opts?: pulumi.ComponentResourceOptions) {
    super(akhq, name, args, opts);
  }
}
