// Written by `npm run reference`. To change it, edit the schemas.
import type { CommonWorkloadConfig } from "../../pulumi/workload-config";

/** The keys of a workload with `type: manifests`. */
export type ManifestsConfig = CommonWorkloadConfig & {
  /** Objects as YAML. References in its values are expanded. */
  yaml?: string | undefined;
  /**
   * Paths or globs of YAML files, expanded in the same way.
   * @default []
   */
  files?: string[] | undefined;
  /**
   * Custom kinds that take no namespace, unless their CRD is among the objects.
   * @default []
   */
  clusterScoped?: string[] | undefined;
  /**
   * Secrets to put in its namespace, beyond those its pods name.
   * @default []
   */
  secrets?: string[] | undefined;
};
