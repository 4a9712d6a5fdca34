import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { issuer } from ".";
import type { IssuerConfig } from "./args";

export type IssuerArgs = ArgsOf<IssuerConfig>;

/** A cert-manager issuer: self-signed, a private CA, or ACME. */
export class Issuer extends WorkloadComponent {
  constructor(name: string, args: IssuerArgs, opts?: pulumi.ComponentResourceOptions) {
    super(issuer, name, args, opts);
  }
}
