import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { certificate } from ".";
import type { CertificateConfig } from "./args";

export type CertificateArgs = ArgsOf<CertificateConfig>;

/** A certificate that cert-manager keeps renewed in a Secret. */
export class Certificate extends WorkloadComponent {
  constructor(name: string, args: CertificateArgs, opts?: pulumi.ComponentResourceOptions) {
    super(certificate, name, args, opts);
  }
}
