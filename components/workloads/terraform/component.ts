import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { terraform } from ".";
import type { TerraformRunConfig } from "./args";

type OutputConfig = Exclude<TerraformRunConfig["outputs"], string | string[] | undefined>[string];

/** `Key` is inferred from `outputs`. */
export type TerraformRunArgs<Key extends string = string> = ArgsOf<TerraformRunConfig> & {
  outputs?: "all" | Key[] | Record<Key, OutputConfig> | undefined;
};

/** A Terraform module that an operator runs inside the cluster. */
export class TerraformRun<Key extends string = string> extends WorkloadComponent {
  constructor(name: string, args: TerraformRunArgs<Key>, opts?: pulumi.ComponentResourceOptions) {
    super(terraform, name, args, opts);
  }

  /**
   * One of its `outputs`, for any resource, known once the run has applied. It is secret unless it has
   * `sensitive: false`. Passed as it is to a component on the same cluster, it is the same as `ref`.
   * For an output that is not text, give its type, as in `run.output<string[]>("subnets")`.
   */
  output<Value = string, Wanted extends Key = Key>(key: Wanted): pulumi.Output<Value> {
    return this.publishedOutput(key) as pulumi.Output<Value>;
  }
}
