// The Google Cloud resources that Forseti needs, whether its server runs on GKE or on a VM.
import type * as gcp from "@pulumi/gcp";
import type { RandomIdArgs } from "@pulumi/random";
import { enableApi } from "../../clouds/gcp";
import { interpolate } from "../../core/config/derive";
import type { Deferred } from "../../core/config/values";
import type { CloudResource } from "../../core/plan/cloud";
import type { WorkloadContext } from "../../core/plugins/workload";
import { grantOnBucket, planAccounts, type Accounts } from "./accounts";
import { rulesOf } from "./rules";
import { SCANNERS } from "./scanners";
import type { ForsetiSpec } from "./schema";
import { DATABASE, DATABASE_USER } from "./server";
import { serverConfig, yamlFile } from "./server-config";
import type { Site } from "./site";
import type { Text } from "./text";

const SERVER_APIS = [
  "admin",
  "appengine",
  "bigquery",
  "cloudasset",
  "cloudbilling",
  "cloudresourcemanager",
  "compute",
  "container",
  "groupssettings",
  "iam",
  "iamcredentials",
  "logging",
  "servicemanagement",
  "serviceusage",
  "sql-component",
  "sqladmin",
  "storage-api",
];
const EXPORT_DAYS = 14;

export interface Foundation extends Site {
  accounts: Accounts;
  connectionName: Text;
  password: Deferred;
  /** The server's config file. */
  config: Text;
  serverBucket: Text;
}

export function planFoundation(spec: ForsetiSpec, region: Text, context: WorkloadContext): Foundation {
  // Random, since bucket names are global and Cloud SQL may hold a deleted instance's name for a week.
  const suffix = context.resources.add<RandomIdArgs>(
    "random:index/randomId:RandomId",
    "suffix",
    { byteLength: 4 },
    { protect: context.protect },
  );
  const site: Site = { region, named: (part) => interpolate`forseti-${part}-${suffix.get("hex")}` };
  const apis = [...SERVER_APIS, ...(spec.notify.securityCenterSource ? ["securitycenter"] : [])];
  const enabled = apis.map((api) => enableApi(context.resources, api));
  const accounts = planAccounts(spec, site, enabled, context);

  const server = planBucket("server", site, context, { holdsData: true }).get("name");
  const assets = planBucket("cai-export", site, context, { keepDays: EXPORT_DAYS }).get("name");
  for (const [key, bucket] of Object.entries({ server, "cai-export": assets })) {
    for (const role of ["objectViewer", "objectCreator"]) grantOnBucket(key, bucket, role, accounts.server, context);
  }
  for (const [scanner, rules] of rulesOf(spec)) {
    const name = `rules/${SCANNERS[scanner].file}.yaml`;
    planFile(name, server, yamlFile(rules), context);
  }

  const password = context.resources.password("database-password");
  const connectionName = planDatabase(spec, site, password, context);
  const config = serverConfig(spec, { server, assets });
  return { ...site, accounts, connectionName, password, config, serverBucket: server };
}

export function planBucket(
  key: string,
  { named, region }: Site,
  context: WorkloadContext,
  { holdsData = false, keepDays }: { holdsData?: boolean; keepDays?: number } = {},
): CloudResource {
  const protect = holdsData && context.protect;
  return context.resources.add<gcp.storage.BucketArgs>(
    "gcp:storage/bucket:Bucket",
    key,
    {
      name: named(key),
      location: region,
      storageClass: "STANDARD",
      uniformBucketLevelAccess: true,
      publicAccessPrevention: "enforced",
      forceDestroy: !protect,
      lifecycleRules: keepDays ? [{ action: { type: "Delete" }, condition: { age: keepDays } }] : undefined,
    },
    { protect, after: [enableApi(context.resources, "storage-api")] },
  );
}

export function planFile(name: string, bucket: Text, content: Text, context: WorkloadContext): void {
  context.resources.add<gcp.storage.BucketObjectArgs>(
    "gcp:storage/bucketObject:BucketObject",
    name,
    { bucket, name, content },
    // A replacement has the same name, so deleting the old object last would delete the new one.
    { deleteBeforeReplace: true },
  );
}

function planDatabase({ database }: ForsetiSpec, site: Site, password: Deferred, context: WorkloadContext): Text {
  const { protect } = context;
  const server = context.resources.add<gcp.sql.DatabaseInstanceArgs>(
    "gcp:sql/databaseInstance:DatabaseInstance",
    "database",
    {
      name: site.named("server-db"),
      region: site.region,
      databaseVersion: database.version,
      deletionProtection: protect,
      settings: {
        edition: "ENTERPRISE",
        tier: database.tier,
        availabilityType: database.highAvailability ? "REGIONAL" : "ZONAL",
        deletionProtectionEnabled: protect,
        diskType: "PD_SSD",
        diskSize: database.diskSizeGb,
        diskAutoresize: true,
        backupConfiguration: { enabled: true, binaryLogEnabled: true },
        databaseFlags: [{ name: "net_write_timeout", value: "240" }],
        // No network is authorized, so only the Cloud SQL proxy can connect.
        ipConfiguration: { ipv4Enabled: true, sslMode: "TRUSTED_CLIENT_CERTIFICATE_REQUIRED" },
      },
    },
    // Going back to the first size, once the disk has grown, would replace the instance.
    { protect, ignoreChanges: ["settings.diskSize"], after: [enableApi(context.resources, "sqladmin")] },
  );
  const instance = server.get("name");
  // This is protected too, because `destroy` would drop the database before it reached the protected instance.
  const schema = context.resources.add<gcp.sql.DatabaseArgs>(
    "gcp:sql/database:Database",
    "database",
    { instance, name: DATABASE },
    { protect },
  );
  context.resources.add<gcp.sql.UserArgs>(
    "gcp:sql/user:User",
    "database",
    { instance, name: DATABASE_USER, host: "%", password },
    { after: [schema] },
  );
  return server.get("connectionName");
}
