import type { ValueMap } from "../config/values";
import type { CloudResource } from "../plan/cloud";
import type { ClusterAccess, KubeContext } from "../plan/types";

/** What a Kubernetes account may do, by cloud. Each cloud adds its key by declaration merging. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- only an interface can be merged into
export interface Grant {}

/** What every type of cluster says of itself, so that no workload knows which it runs on. */
export interface ClusterTraits {
  /** The cloud that it runs in, as a key of `Grant`. */
  cloud?: string;
  /** How to reach the cluster: give either `context` or `access`. */
  context?: KubeContext;
  access?: Omit<ClusterAccess, "ready"> & { ready: CloudResource[] };
  /** What operators need to be told, such as its region. */
  facts: ValueMap;
  /** By operator: defaults for its config on this cluster. */
  operators?: Record<string, ValueMap>;
}
