import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { certificate } from ".";

export type CertificateArgs = WorkloadArgs<typeof certificate>;

/** A certificate that cert-manager keeps renewed in a Secret. */
export class Certificate extends WorkloadComponent {
  constructor(name: string, args: CertificateArgs, opts?: pulumi.ComponentResourceOptions) {
    super(certificate, name, args, opts);
  }
}
