// The add-ons that EKS manages.
import type * as aws from "@pulumi/aws";
import { stableJson, type Json } from "../../core/config/values";
import type { Draft } from "../../core/draft/draft";
import type { CloudResource } from "../../core/plan/cloud";
import { planManagedRole, trustAccount, type Issuer } from "./roles";
import type { ADDONS, NewEksSpec } from "./schema";

type Addon = (typeof ADDONS)[number];

/** These add-ons get their own IAM roles, so that the nodes' role needs neither policy. */
const ROLES: Partial<Record<Addon, { account: string; policy: string }>> = {
  "vpc-cni": { account: "aws-node", policy: "AmazonEKS_CNI_Policy" },
  "aws-ebs-csi-driver": { account: "ebs-csi-controller-sa", policy: "service-role/AmazonEBSCSIDriverPolicy" },
};

const CONFIGURATIONS: Partial<Record<Addon, Json>> = { "vpc-cni": { enableNetworkPolicy: "true" } };

export function addonPlanner(
  spec: NewEksSpec,
  cluster: CloudResource,
  issuer: Issuer,
  draft: Draft,
): (name: Addon, after?: CloudResource[]) => CloudResource {
  const unit = draft.clusterUnit();
  return (addonName, after = []) => {
    const [access, configuration] = [ROLES[addonName], CONFIGURATIONS[addonName]];
    const trust = access && trustAccount(issuer, { namespace: "kube-system", name: access.account });
    const own = trust && planManagedRole(draft, { cluster: spec.name, purpose: addonName, trust }, [access.policy]);
    // Without a version, an add-on would stay behind when the cluster is upgraded.
    const addonVersion =
      spec.addonVersions[addonName] ??
      unit
        .cloud<aws.eks.GetAddonVersionOutputArgs>("aws:eks/getAddonVersion:getAddonVersion", addonName, {
          addonName,
          kubernetesVersion: spec.version,
        })
        .get("version");
    return unit.cloud<aws.eks.AddonArgs>(
      "aws:eks/addon:Addon",
      addonName,
      {
        clusterName: cluster.get("name"),
        addonName,
        addonVersion,
        configurationValues: configuration === undefined ? undefined : stableJson(configuration),
        serviceAccountRoleArn: own ? own.role.get("arn") : undefined,
        resolveConflictsOnCreate: "OVERWRITE",
        resolveConflictsOnUpdate: "OVERWRITE",
        preserve: true,
      },
      { after: [...after, ...(own ? own.attached : [])] },
    );
  };
}
