import { merge, unlessEmpty } from "../config/values";
import type { Draft } from "../draft/draft";

export const POD_SECURITY = "pod-security.kubernetes.io/enforce";

const BUILT_IN = ["default", "kube-system", "kube-public", "kube-node-lease"];

/** Adds a Namespace for each one that is declared or holds something. */
export function planNamespaces(draft: Draft): void {
  for (const name of draft.spec.namespaces.keys()) draft.namespace(name);
  for (const namespace of draft.units.values()) {
    const { kind, key: name } = namespace.unit;
    if (kind !== "namespace") continue;
    const { labels, podSecurity } = draft.spec.namespaces.get(name) ?? {};
    const all = { ...labels, ...(podSecurity && { [POD_SECURITY]: podSecurity }) };
    const metadata = merge(namespace.namespaceMetadata, { labels: unlessEmpty(all) });
    if (BUILT_IN.includes(name) && !unlessEmpty(metadata)) continue;
    namespace.add(
      { apiVersion: "v1", kind: "Namespace", metadata: { name, ...metadata } },
      { ownership: "shared", stage: -1 },
    );
  }
}
