export { Bucket, type BucketArgs } from "./buckets/bucket";
export { Cluster, type ClusterArgs, type ComponentArgs } from "./cluster/cluster";
export { ConfigError, type Problem } from "./config/problems";
export type { KubernetesManifest, Transform } from "./deploy/object";
export { Operator, type OperatorArgs } from "./operators/operator";
export { Platform, type PlatformArgs, type WorkloadConfig, type WorkloadTypes } from "./platform";
export { Secret, type SecretArgs } from "./secrets/secret";
export { Akhq, type AkhqArgs } from "./workloads/akhq/component";
export { Certificate, type CertificateArgs } from "./workloads/certificate/component";
export { CsiSecrets, type CsiSecretsArgs } from "./workloads/csi-secrets/component";
export { Forseti, type ForsetiArgs } from "./workloads/forseti/component";
export { HelmChart, type HelmChartArgs } from "./workloads/helm/component";
export { Issuer, type IssuerArgs } from "./workloads/issuer/component";
export { Kafka, type KafkaArgs } from "./workloads/kafka/component";
export { Manifests, type ManifestsArgs } from "./workloads/manifests/component";
export { Nifi, type NifiArgs } from "./workloads/nifi/component";
export { TerraformRun, type TerraformRunArgs } from "./workloads/terraform/component";

// For a workload type or an operator of your own.
export { z } from "zod";
export { text } from "./config/fields";
export { registerOperator } from "./operators/registry";
export type { OperatorContext, OperatorType } from "./operators/type";
export { valueFrom } from "./plan/objects";
export { WorkloadComponent, type WorkloadArgs } from "./workloads/component";
export type { WorkloadContext } from "./workloads/context";
export { registerWorkload } from "./workloads/registry";
export { workloadSchema, type Workload, type WorkloadType } from "./workloads/type";
