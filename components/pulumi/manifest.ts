/** A Kubernetes object as it goes to Pulumi. A value known only at deployment is a `pulumi.Output`. */
export interface KubernetesManifest {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, unknown>;
    annotations?: Record<string, unknown>;
    [key: string]: unknown;
  };
  [key: string]: unknown;
}

/** Edits an object, in place or by returning another. It may not change the kind, name or namespace. */
export type Transform = (manifest: KubernetesManifest) => KubernetesManifest | void;
