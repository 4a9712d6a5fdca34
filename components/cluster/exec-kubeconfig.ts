import type { ValueMap } from "../core/config/values";

/** A kubeconfig with one context, which gets its credentials from an exec plugin. */
export function execKubeconfig(name: string, cluster: ValueMap, exec: ValueMap): ValueMap {
  return {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    users: [{ name, user: { exec: { apiVersion: "client.authentication.k8s.io/v1beta1", ...exec } } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
}
