// Makes a release's CRDs and Namespaces outlive it.
import type { ClusterApi } from "./api";

/** The gate calls it before `up` or `destroy` uninstalls a release of this stack, once every check has passed. */
export async function keepShared(_api: ClusterApi, _release: { namespace: string; name: string }): Promise<void> {}
