// Written by `npm run reference`. To change it, edit the schemas.
import type { AkhqConfig } from "../../workloads/akhq/args";
import type { CertificateConfig } from "../../workloads/certificate/args";
import type { CsiSecretsConfig } from "../../workloads/csi-secrets/args";
import type { ForsetiConfig } from "../../workloads/forseti/args";
import type { HelmChartConfig } from "../../workloads/helm/args";
import type { IssuerConfig } from "../../workloads/issuer/args";
import type { KafkaConfig } from "../../workloads/kafka/args";
import type { ManifestsConfig } from "../../workloads/manifests/args";
import type { NifiConfig } from "../../workloads/nifi/args";
import type { TerraformRunConfig } from "../../workloads/terraform/args";

/** By the value of `type`. */
export type BuiltInWorkloadConfigs = {
  akhq: AkhqConfig;
  certificate: CertificateConfig;
  "csi-secrets": CsiSecretsConfig;
  forseti: ForsetiConfig;
  helm: HelmChartConfig;
  issuer: IssuerConfig;
  kafka: KafkaConfig;
  manifests: ManifestsConfig;
  nifi: NifiConfig;
  terraform: TerraformRunConfig;
};
