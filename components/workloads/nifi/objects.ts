// What the objects of one NiFi have in common.
import { seconds } from "../../core/config/fields";
import type { ValueMap } from "../../core/config/values";
import { coreRef } from "../../core/plan/names";
import type { ObjectRef } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import { NIFI_API } from "../../operators/nifikop/names";
import type { NifiWorkload } from "./schema";

/** Made in this order and deleted in reverse, since each finalizer needs what came before. Secrets and RBAC are 0. */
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
  /** Its key in the workload's config. */
  at: string[];
  /** The field of its status that is set once NiFi has it. */
  idField?: string;
}

/** Adds something that lives inside the NiFi cluster. */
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
      afterApply: "nifi/ask-for-proof",
      // Their finalizers need a NiFi that answers, or none at all. So they go with the account, after the cluster.
      // Flows cannot: one that is left in the retained volumes would be imported a second time by the next NiFi.
      ownedBy: kind.startsWith("NifiUser") ? accountOf(workload) : undefined,
    },
  );
}
