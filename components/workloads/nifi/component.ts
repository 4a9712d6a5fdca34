import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { nifi } from ".";
import type { NifiConfig } from "./args";

export type NifiArgs = ArgsOf<NifiConfig>;

/** An Apache NiFi cluster with its users and flows, protected from deletion by default. */
export class Nifi extends WorkloadComponent {
  /** The URL of its pages: that of its `ingress`, or else one inside the cluster. */
  declare readonly address: string;

  constructor(name: string, args: NifiArgs, opts?: pulumi.ComponentResourceOptions) {
    super(nifi, name, args, opts);
  }
}
