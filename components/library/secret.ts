import type * as pulumi from "@pulumi/pulumi";
import type { ComponentArgs, Joining } from "../pulumi/cluster";
import { Part } from "../pulumi/part";
import { handOut } from "../pulumi/references";
import type { SecretConfig } from "./args";

/** `Key` is inferred from the keys of `data`. */
export type SecretArgs<Key extends string = string> = SecretConfig &
  ComponentArgs & { data?: Record<Key, NonNullable<SecretConfig["data"]>[string]> | undefined };

/** A secret, in its `namespaces` and in those of the later components that refer to it. */
export class Secret<Key extends string = string> extends Part {
  readonly #outputOf: Joining["outputOf"];

  constructor(
    private readonly key: string,
    { cluster, transform, ...config }: SecretArgs<Key>,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const joining = cluster.join("secrets", key, config, transform, opts);
    super("Secret", joining.name, joining.opts);
    joining.deploy(this);
    this.#outputOf = joining.outputOf;
  }

  /**
   * One of its values, as a secret output for any resource. Passed as it is to a component on the same cluster, it
   * reaches that workload through the Kubernetes Secret, as `ref` does. A key that the secret lacks throws at once.
   */
  value<Wanted extends Key>(key: Wanted): pulumi.Output<string> {
    return this.#outputOf({ type: "secret", name: this.key, key }) as pulumi.Output<string>;
  }

  /** The reference to one of its keys, for plain text in another component's arguments. Elsewhere use `value`. */
  ref(key: string): string {
    return handOut(`\${secrets.${this.key}.${key}}`, `secret.value("${key}")`);
  }
}
