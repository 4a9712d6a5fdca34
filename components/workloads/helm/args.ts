// Written by `npm run reference`. To change it, edit the schemas.
import type { AnyInput } from "../../core/config/fields";
import type { CommonWorkloadConfig } from "../../pulumi/workload-config";

/** The keys of a workload with `type: helm`. */
export type HelmChartConfig = Omit<CommonWorkloadConfig, "patches"> & {
  /** Not for a chart. */
  patches?: Record<string, Record<string, AnyInput>> | undefined;
  /** A chart's name in `repository`, an oci:// address, an archive's URL, or a path. */
  chart: string;
  /** The https://, http:// or oci:// repository that has the chart, without credentials. */
  repository?: string | undefined;
  /** The chart's version. Default: the newest, with a warning. */
  version?: string | undefined;
  /**
   * The chart's values. They may refer to secrets.
   * @default {}
   */
  values?: Record<string, AnyInput> | undefined;
  /**
   * Roll back when an install or upgrade fails. It needs `wait`.
   * @default false
   */
  atomic?: boolean | undefined;
  /**
   * How long Helm waits.
   * @default "5m"
   */
  timeout?: string | undefined;
  /**
   * Leave out the CRDs in the chart's crds/ folder.
   * @default false
   */
  skipCrds?: boolean | undefined;
  /**
   * Secrets to put in its namespace, for values that name one.
   * @default []
   */
  secrets?: string[] | undefined;
};
