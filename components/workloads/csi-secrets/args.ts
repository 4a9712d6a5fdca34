// Written by `npm run reference`. To change it, edit the schemas.
import type { AnyInput } from "../../core/config/fields";
import type { CommonWorkloadConfig } from "../../pulumi/workload-config";

/** The keys of a workload with `type: csi-secrets`. */
export type CsiSecretsConfig = CommonWorkloadConfig & {
  /** The store that has the secrets. */
  provider: "vault" | "aws" | "azure" | "gcp";
  /** With `provider: vault`, a key under `vaults`. Default: the only one. */
  vault?: string | undefined;
  /** The provider's parameters. Lists and maps become the YAML text that it expects. */
  parameters: Record<string, AnyInput>;
  /**
   * By name: Secrets to copy mounted files into. They exist only while a pod mounts the volume.
   * @default {}
   */
  sync?:
    | Record<
        string,
        {
          /**
           * The Secret's type.
           * @default "Opaque"
           */
          type?: string | undefined;
          /** Labels for the Secret. */
          labels?: Record<string, string | number | boolean> | undefined;
          /** By the Secret's key: the name of a mounted file. */
          data: Record<string, string>;
        }
      >
    | undefined;
};
