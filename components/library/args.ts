// The types of a config, as a program writes it.
import type { z } from "zod";
import type { BuiltIn } from "../catalog";
import type { AnyInput } from "../core/config/fields";
import type { OperatorConfig } from "../core/spec/operator";
import type { commonSecret } from "../core/spec/secret";
import type { mirrorSchema, namespaceSchema, repositorySchema } from "../core/spec/stack";
import type { Transform } from "../pulumi/manifest";
import type { VaultConfig } from "../secrets/vault/schema";

type Input<Kind extends keyof BuiltIn> = {
  [Name in keyof BuiltIn[Kind]]: BuiltIn[Kind][Name] extends { schema: infer Schema } ? z.input<Schema> : never;
}[keyof BuiltIn[Kind]];

export type ClusterConfig = Input<"clusters">;
export type BucketConfig = Input<"buckets">;
export type SecretConfig = Omit<z.input<typeof commonSecret>, "from" | "publish"> & {
  from?: Input<"origins">;
  publish?: Input<"stores">;
};

/** By the value of `type`. Add a type of your own by declaration merging. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- only an interface can be merged into
export interface WorkloadTypes extends BuiltInWorkloads {}

export type WorkloadConfig = {
  [Name in keyof WorkloadTypes]: z.input<WorkloadTypes[Name]["schema"]> & { type: Name; forEach?: AnyInput };
}[keyof WorkloadTypes];

/** The keys of stack config, without `slipway:`. */
export interface PlatformArgs {
  cluster?: ClusterConfig;
  workloads?: Record<string, WorkloadConfig>;
  secrets?: Record<string, SecretConfig>;
  vaults?: Record<string, VaultConfig>;
  buckets?: Record<string, BucketConfig>;
  operators?: Record<string, OperatorConfig & Record<string, unknown>>;
  namespaces?: Record<string, z.input<typeof namespaceSchema>>;
  vars?: Record<string, AnyInput>;
  outputs?: Record<string, AnyInput>;
  repository?: z.input<typeof repositorySchema>;
  mirror?: z.input<typeof mirrorSchema>;
  /** Edits each Kubernetes object that the platform owns. */
  transform?: Transform;
}

type BuiltInWorkloads = BuiltIn["workloads"];
