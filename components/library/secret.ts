import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs } from "../pulumi/cluster";
import { Part } from "../pulumi/part";
import type { SecretConfig } from "./args";

export type SecretArgs = SecretConfig & ComponentArgs;

/** A secret, in its `namespaces` and in those of the later components that refer to it. */
export class Secret extends Part {
  constructor(
    private readonly key: string,
    { cluster, transform, ...config }: SecretArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const joining = cluster.join("secrets", key, config, transform, opts);
    super("Secret", joining.name, joining.opts);
    joining.deploy(this);
  }

  /** The reference to one of its keys, for another component's arguments. */
  ref(key: string): string {
    return `\${secrets.${this.key}.${key}}`;
  }
}
