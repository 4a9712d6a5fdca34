// Workload Identity: a Kubernetes account acts as a Google account of its own.
import type * as gcp from "@pulumi/gcp";
import { accountId, accountMember, currentProject, enableApi } from "../../clouds/gcp";
import { derive, interpolate, toText } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import type { Json, Value } from "../../core/config/values";
import type { Draft, PlannedCluster } from "../../core/draft/draft";
import { cloudId, CloudResource, type Planned } from "../../core/plan/cloud";

const first = defineFunction("gke/first", ([value = ""]: Json[]) => value);

/** Only `IAMMember` is used: a binding or a policy would remove other people's grants. */
export function workloadIdentity(workloadPool: Value, draft: Draft): PlannedCluster["grant"] {
  return (unit, { namespace, name }, { aws, gcp: wanted }, path) => {
    if (!wanted) {
      if (aws)
        draft.report.error(path, "asks for an identity in AWS, which GKE cannot give; pass credentials as a secret");
      return {};
    }
    // Two resources for one grant would both lose it when either is deleted.
    const once = <Args extends object>(token: string, keys: string[], inputs: Planned<Args>): CloudResource => {
      const key = ["identity", namespace, name, ...keys].join("/");
      if (draft.makers.has(cloudId(token, key))) return new CloudResource(cloudId(token, key), path);
      return unit.cloud<Args>(token, key, inputs, { after: [enableApi(draft, "iam")], path });
    };

    const account = once<gcp.serviceaccount.AccountArgs>("gcp:serviceaccount/account:Account", [], {
      accountId: accountId(draft.identity, name, namespace),
      displayName: `${namespace}/${name} in Kubernetes`.slice(0, 100),
    });
    const member = accountMember(account.get("email"));
    // The pod trades its token for the account's through this API.
    const credentials = enableApi(draft, "iamcredentials");
    const grants = [
      once<gcp.serviceaccount.IAMMemberArgs>("gcp:serviceaccount/iAMMember:IAMMember", [], {
        serviceAccountId: account.get("name"),
        role: "roles/iam.workloadIdentityUser",
        member: interpolate`serviceAccount:${workloadPool}[${namespace}/${name}]`,
      }),
      ...(wanted.projectRoles ?? []).map((role) =>
        once<gcp.projects.IAMMemberArgs>("gcp:projects/iAMMember:IAMMember", [role], {
          project: currentProject(draft).id,
          role,
          member,
        }),
      ),
      ...(wanted.buckets ?? []).map(({ key, name: bucket, role }) =>
        once<gcp.storage.BucketIAMMemberArgs>("gcp:storage/bucketIAMMember:BucketIAMMember", [key, role], {
          bucket: derive(bucket, toText),
          role,
          member,
        }),
      ),
    ];
    // Through the annotation the account follows its grants, so they outlast a run's own destroy.
    const from = [account.get("email"), credentials.get("service"), ...grants.map((grant) => grant.get("role"))];
    return { "iam.gke.io/gcp-service-account": derive(from, first) };
  };
}
