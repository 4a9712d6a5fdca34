import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { manifests } from ".";

export type ManifestsArgs = WorkloadArgs<typeof manifests>;

/** Kubernetes objects from YAML. */
export class Manifests extends WorkloadComponent {
  constructor(name: string, args: ManifestsArgs, opts?: pulumi.ComponentResourceOptions) {
    super(manifests, name, args, opts);
  }
}
