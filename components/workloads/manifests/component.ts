import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { manifests } from ".";
import type { ManifestsConfig } from "./args";

export type ManifestsArgs = ArgsOf<ManifestsConfig>;

/** Kubernetes objects from YAML. */
export class Manifests extends WorkloadComponent {
  constructor(name: string, args: ManifestsArgs, opts?: pulumi.ComponentResourceOptions) {
    super(manifests, name, args, opts);
  }
}
