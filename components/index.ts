export { ConfigError, type Problem } from "./core/config/problems";
export * from "./extension";
export type {
  BucketConfig,
  BucketTypes,
  ClusterConfig,
  ClusterTypes,
  PlatformArgs,
  SecretConfig,
  SecretOriginTypes,
  SecretStoreTypes,
  WorkloadConfig,
  WorkloadTypes,
} from "./library/args";
export { Bucket, type BucketArgs } from "./library/bucket";
export { Cluster, type ClusterArgs } from "./library/cluster";
export * from "./library/generated/components";
export type * from "./library/generated/sections";
export { Operator, type OperatorArgs } from "./library/operator";
export type { OperatorConfig, OperatorsConfig, OperatorTypes } from "./library/operator-names";
export { Secret, type SecretArgs } from "./library/secret";
export { Platform } from "./platform";
export type { ComponentArgs } from "./pulumi/cluster";
export type { KubernetesManifest, Transform } from "./pulumi/manifest";
export { WorkloadComponent, type WorkloadArgs } from "./pulumi/workload-component";
