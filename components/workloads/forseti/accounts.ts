// Forseti's two Google service accounts, and their IAM roles.
import type * as gcp from "@pulumi/gcp";
import { accountMember, currentProject } from "../../clouds/gcp";
import type { Deferred } from "../../core/config/values";
import type { CloudResource } from "../../core/plan/cloud";
import type { WorkloadContext } from "../../core/plugins/workload";
import { parseRoot, rootsOf, type ForsetiSpec } from "./schema";
import type { Site } from "./site";
import type { Text } from "./text";

const OWN_PROJECT_ROLES = ["cloudsql.client", "logging.logWriter", "monitoring.metricWriter"];
const READER_ROLES = [
  "appengine.appViewer",
  "bigquery.metadataViewer",
  "browser",
  "cloudasset.viewer",
  "cloudsql.viewer",
  "compute.networkViewer",
  "iam.securityReviewer",
  "orgpolicy.policyViewer",
  "servicemanagement.quotaViewer",
  "serviceusage.serviceUsageConsumer",
];

export interface Account {
  key: "server" | "client";
  /** Its full resource name. */
  name: Deferred;
  email: Deferred;
  member: Text;
}

export type Accounts = Record<Account["key"], Account>;

/** The accounts depend on `apis`, so everything that runs as one of them does too. */
export function planAccounts(spec: ForsetiSpec, site: Site, apis: CloudResource[], context: WorkloadContext): Accounts {
  const server = planAccount("server", site, apis, context);
  // The client account is needed even without a client VM, because the orchestrator also runs as it.
  const client = planAccount("client", site, apis, context);

  for (const role of OWN_PROJECT_ROLES) grantOnOwnProject(role, server, context);
  if (spec.clientVm) grantOnOwnProject("logging.logWriter", client, context);
  for (const root of rootsOf(spec)) {
    for (const role of [...READER_ROLES, ...(spec.enforcer ? ["compute.securityAdmin"] : [])])
      grantOnRoot(root, role, server, context);
  }
  const source = spec.notify.securityCenterSource;
  if (source) grantOnRoot(source.replace(/\/sources.*/, ""), "securitycenter.findingsEditor", server, context);
  // The server signs its own requests to Workspace. Granted on the project, this role would let it act as any account.
  if (spec.adminEmail) grantOnAccount(server, "iam.serviceAccountTokenCreator", server.member, context);
  return { server, client };
}

function planAccount(key: Account["key"], site: Site, apis: CloudResource[], context: WorkloadContext): Account {
  const account = context.resources.add<gcp.serviceaccount.AccountArgs>(
    "gcp:serviceaccount/account:Account",
    key,
    { accountId: site.named(`${key}-gcp`), displayName: `Forseti ${key}` },
    { after: apis },
  );
  const email = account.get("email");
  return { key, name: account.get("name"), email, member: accountMember(email) };
}

function grantOnOwnProject(role: string, { key, member }: Account, context: WorkloadContext): void {
  context.resources.add<gcp.projects.IAMMemberArgs>("gcp:projects/iAMMember:IAMMember", `${key}/${role}`, {
    project: currentProject(context.resources).id,
    role: `roles/${role}`,
    member,
  });
}

function grantOnRoot(root: string, role: string, { key, member }: Account, context: WorkloadContext): void {
  const { type, id } = parseRoot(root);
  const name = `${key}/${root}/${role}`;
  const grant = { role: `roles/${role}`, member };
  if (type === "organization") {
    const token = "gcp:organizations/iAMMember:IAMMember";
    context.resources.add<gcp.organizations.IAMMemberArgs>(token, name, { ...grant, orgId: id });
  } else if (type === "folder") {
    context.resources.add<gcp.folder.IAMMemberArgs>("gcp:folder/iAMMember:IAMMember", name, { ...grant, folder: root });
  } else {
    const token = "gcp:projects/iAMMember:IAMMember";
    context.resources.add<gcp.projects.IAMMemberArgs>(token, name, { ...grant, project: id });
  }
}

export function grantOnAccount({ key, name }: Account, role: string, member: Text, context: WorkloadContext): void {
  context.resources.add<gcp.serviceaccount.IAMMemberArgs>("gcp:serviceaccount/iAMMember:IAMMember", `${key}/${role}`, {
    serviceAccountId: name,
    role: `roles/${role}`,
    member,
  });
}

export function grantOnBucket(key: string, bucket: Text, role: string, to: Account, context: WorkloadContext): void {
  context.resources.add<gcp.storage.BucketIAMMemberArgs>(
    "gcp:storage/bucketIAMMember:BucketIAMMember",
    `${to.key}/${key}/${role}`,
    { bucket, role: `roles/storage.${role}`, member: to.member },
  );
}
