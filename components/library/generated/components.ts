// Written by `npm run reference`. To change it, edit the schemas.

export * from "../../workloads/akhq/component";
export * from "../../workloads/certificate/component";
export * from "../../workloads/csi-secrets/component";
export * from "../../workloads/forseti/component";
export * from "../../workloads/helm/component";
export * from "../../workloads/issuer/component";
export * from "../../workloads/kafka/component";
export * from "../../workloads/manifests/component";
export * from "../../workloads/nifi/component";
export * from "../../workloads/terraform/component";

export type { AkhqConfig } from "../../workloads/akhq/args";
export type { CertificateConfig } from "../../workloads/certificate/args";
export type { CsiSecretsConfig } from "../../workloads/csi-secrets/args";
export type { ForsetiConfig } from "../../workloads/forseti/args";
export type { HelmChartConfig } from "../../workloads/helm/args";
export type { IssuerConfig } from "../../workloads/issuer/args";
export type { KafkaConfig } from "../../workloads/kafka/args";
export type { ManifestsConfig } from "../../workloads/manifests/args";
export type { NifiConfig } from "../../workloads/nifi/args";
export type { TerraformRunConfig } from "../../workloads/terraform/args";
