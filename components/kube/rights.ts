// What the account that Slipway acts as may do. Every account may ask the API server that about itself.
import { valueAt, type ValueMap } from "../core/config/values";
import { coreRef, groupOf } from "../core/plan/names";
import type { ObjectRef } from "../core/plan/types";
import { ApiError, type ClusterApi } from "./api";
import { unlessForbidden } from "./readiness/snapshot";

export const KUBE_SYSTEM = coreRef("Namespace", undefined, "kube-system");

const REVIEW = { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview" };

const known = new WeakMap<ClusterApi, Rights>();

export function rightsOn(api: ClusterApi): Rights {
  const rights = known.get(api) ?? new Rights(api);
  known.set(api, rights);
  return rights;
}

export class Rights {
  private readonly answers = new Map<string, Promise<boolean>>();
  private confined?: Promise<boolean>;

  constructor(private readonly api: ClusterApi) {}

  /** An administrator's account costs this one question. */
  mayDoAll(): Promise<boolean> {
    return this.ask({ verb: "*", group: "*", resource: "*" });
  }

  /** Whether it sees only its own namespaces, and not even `kube-system`. */
  isConfined(): Promise<boolean> {
    this.confined ??= this.mayDoAll().then(
      async (all) => !all && (await this.api.get(KUBE_SYSTEM).catch(unlessForbidden)) === undefined,
    );
    return this.confined;
  }

  /** True for a kind that the cluster does not serve yet, as there is nothing to ask about. */
  async mayWrite(ref: ObjectRef): Promise<boolean> {
    const served = (await this.mayDoAll()) ? undefined : await this.api.kind(ref);
    if (!served) return true;
    const kind = { verb: "patch", group: groupOf(ref.apiVersion), resource: served.name };
    const scope = served.namespaced ? ref.namespace : undefined;
    // Kubernetes judges a call on a Namespace by the roles that are bound inside it, too.
    const namespace = served.name === "namespaces" ? ref.name : scope;
    return (await this.ask({ ...kind, namespace: scope })) || this.ask({ ...kind, namespace, name: ref.name });
  }

  /** Without an answer, the call itself is left to show whether it is allowed. */
  private ask(attributes: Record<string, string | undefined>): Promise<boolean> {
    const key = JSON.stringify(attributes);
    const answer =
      this.answers.get(key) ??
      this.api.create(REVIEW, { ...REVIEW, spec: { resourceAttributes: JSON.parse(key) } }).then(
        (review) => valueAt(review as ValueMap | undefined, ["status", "allowed"]) !== false,
        (error: unknown) => error instanceof ApiError || Promise.reject(error as Error),
      );
    this.answers.set(key, answer);
    return answer;
  }
}
