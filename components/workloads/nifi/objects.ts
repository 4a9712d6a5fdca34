// What the objects of one NiFi have in common.
import { seconds } from "../../core/config/fields";
import type { ValueMap } from "../../core/config/values";
import { coreRef } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import { NIFI_API } from "../../operators/nifikop/names";
import type { NifiWorkload } from "./schema";

/**
 * Objects are created in this order and deleted in reverse, as each finalizer needs the earlier ones. Secrets and RBAC
 * are stage 0.
 */
export const STAGE = { cluster: 1, users: 2, groups: 3, sources: 4, flowContexts: 5, flows: 6, ingress: 6 };

export function accountOf({ name, namespace }: NifiWorkload): ObjectRef {
  return coreRef("ServiceAccount", namespace, `${name}-nifi`);
}

export interface Child {
  apiVersion?: string;
  kind: string;
  name: string;
  spec: ValueMap;
  stage: number;
  /** The object's path in the workload's config, such as `["flows", "ingest"]`. */
  at: string[];
  /** The status field that NiFiKop sets once the object exists in NiFi. */
  idField?: string;
}

/** Adds an object that NiFiKop creates inside NiFi, such as a user or a flow. */
export function addChild(child: Child, workload: NifiWorkload, context: WorkloadContext): void {
  const { apiVersion = NIFI_API, kind, name, spec, stage, at, idField = "id" } = child;
  const { namespace } = workload;
  const clusterRef = { name: workload.name, namespace };
  context.add(
    { apiVersion, kind, metadata: { name, namespace }, spec: { clusterRef, ...spec } },
    {
      stage,
      path: context.at(...at),
      ready: `jsonpath={.status.${idField}}`,
      timeoutSeconds: seconds(workload.spec.timeout),
      afterApply: "nifi/reset-synced-label",
      // The finalizer of a user or group needs NiFi either to answer or to be gone. So the ServiceAccount owns them,
      // and they are deleted with it, after the cluster. Flows must be deleted first: one left in the retained volumes
      // would be imported a second time by the next NiFi.
      ownedBy: kind.startsWith("NifiUser") ? accountOf(workload) : undefined,
    },
  );
}
