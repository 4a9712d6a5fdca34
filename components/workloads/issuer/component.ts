import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { issuer } from ".";

export type IssuerArgs = WorkloadArgs<typeof issuer>;

/** A cert-manager issuer: self-signed, a private CA, or ACME. */
export class Issuer extends WorkloadComponent {
  constructor(name: string, args: IssuerArgs, opts?: pulumi.ComponentResourceOptions) {
    super(issuer, name, args, opts);
  }
}
