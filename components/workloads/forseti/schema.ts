import { z } from "zod";
import { address, anyMap, matching, secretReference } from "../../core/config/fields";
import { workloadSchema } from "../../core/spec/workload";
import { scannerNames, type Scanner } from "./scanners";
import { schedule } from "./schedule";

const PROJECT = "([-a-z0-9.]+:)?[a-z][-a-z0-9]{4,28}[a-z0-9]";
const NAME = "[a-z]([-a-z0-9]{0,61}[a-z0-9])?";
const REGION = "[a-z]+-[a-z]+\\d+";
const DOMAIN = "([a-z0-9]([-a-z0-9]*[a-z0-9])?\\.)+[a-z]{2,}";

const like = (pattern: string, expected: string): z.ZodString => matching(new RegExp(`^(${pattern})$`), expected);

const numericId = like("[1-9]\\d*", 'its digits alone, in quotes, such as "123456789012"');
const email = like("[^\\s@,]+@[^\\s@,]+\\.[^\\s@,]+", "one email address");
const resource = like(
  `(organizations|folders|projects)/[1-9]\\d*|projects/${PROJECT}`,
  "organizations/NUMBER, folders/NUMBER or projects/ID",
);
const machineType = like("[a-z][a-z0-9]*(-[a-z0-9]+)+", "a machine type, such as e2-standard-4");

const database = z.strictObject({
  version: z
    .enum(["MYSQL_5_7", "MYSQL_8_0"])
    .default("MYSQL_5_7")
    .describe("Forseti was made for 5.7. An upgrade is in place, and cannot be undone."),
  tier: like("db-[-a-z0-9]+", "a Cloud SQL tier, such as db-custom-2-7680")
    .default("db-n1-standard-4")
    .describe("Its size. Changing it restarts the database."),
  diskSizeGb: z.int().min(10).max(65536).default(25).describe("The first size of its disk, which grows by itself."),
  highAvailability: z.boolean().default(false).describe("Keep a standby in another zone."),
});

const notify = z.strictObject({
  email: z
    .strictObject({
      sendgridApiKey: secretReference.describe("The SendGrid key, as ${secrets.NAME.KEY}."),
      from: email.describe("The sender."),
      to: email.describe("The recipient."),
    })
    .optional()
    .describe("Mail violations and a summary of each inventory."),
  slackWebhook: secretReference.optional().describe("A Slack webhook's URL, as ${secrets.NAME.KEY}."),
  securityCenterSource: like("organizations/\\d+/sources/\\d+", "organizations/NUMBER/sources/NUMBER")
    .optional()
    .describe("The Security Command Center source to report findings to."),
});

const ruleFile = z
  .union([z.literal(false), anyMap, z.array(anyMap)])
  .optional()
  .describe("The content of this scanner's rules file, or false to turn it off.");

const rules = z.strictObject(
  Object.fromEntries(scannerNames.map((name) => [name, ruleFile])) as Record<Scanner, typeof ruleFile>,
);

const settings = workloadSchema.extend({
  runOn: z.enum(["gke", "vm"]).default("gke").describe("Where the server runs. Changing it keeps the data."),
  organizationId: numericId.optional().describe("The organization to scan. It needs this, `folderId` or `roots`."),
  folderId: numericId.optional().describe("A folder to scan, in place of an organization."),
  roots: z
    .array(resource)
    .min(1)
    .optional()
    .describe("What to scan, as `organizations/N`, `folders/N` or `projects/ID`."),
  exclude: z.array(resource).default([]).describe("What to leave out of the inventory, written as in `roots`."),
  domain: like(DOMAIN, "a domain in lower case, such as example.com").describe("The domain of your own users."),
  adminEmail: email.optional().describe("A Workspace super admin to act as. It turns on the group scanner."),
  schedule: schedule.default("17 */2 * * *").describe("When to scan, as cron, in UTC."),
  retentionDays: z.int().min(0).optional().describe("How long to keep inventories. Default: for ever."),
  rules: rules.default({}).describe("By scanner: rules that take the place of the starter's."),
  notify: notify.default({}).describe("Where violations go, besides the server's bucket."),
  enforcer: z.boolean().default(false).describe("Let the server's account change the firewalls that it scans."),
  logLevel: z.enum(["debug", "info", "warning", "error"]).default("info").describe("The server's log level."),
  version: like("\\w[-\\w.]{0,127}", "a tag, such as v2.25.1")
    .default("v2.25.1")
    .describe("Forseti's image tag and, on a VM, its Git tag."),
  region: like(REGION, "a region, such as europe-west1")
    .optional()
    .describe("Changing it replaces the database and buckets. Default: the cluster's, or on a VM `gcp:region`."),
  database: database.prefault({}).describe("The Cloud SQL instance."),

  method: z.enum(["manifests", "helm"]).optional().describe("How it is installed on GKE. Default: manifests."),
  image: like("[a-z0-9][-\\w.]*(:\\d+(?=/))?(/[-\\w.]+)*", "an image without a tag, which `version` gives")
    .optional()
    .describe("Forseti's image without a tag, on GKE. Default: gcr.io/forseti-containers/forseti."),
  proxyImage: like("\\S+", "an image with its tag")
    .optional()
    .describe("The Cloud SQL proxy's image with its tag, version 2. Default: upstream's."),
  chart: z.string().min(1).optional().describe("A path, an archive's URL or an oci:// address. Default: upstream's."),
  chartVersion: z.string().min(1).optional().describe("For upstream's chart or an oci:// one. Default: 2.2.0."),
  values: anyMap.optional().describe("More values for the chart."),

  clientVm: z.boolean().default(false).describe("Add a VM with Forseti's command line."),
  vmImage: like(`(https://www\\.googleapis\\.com/compute/v1/)?[a-z][-a-z0-9.:/]*`, "an image's name or path")
    .optional()
    .describe("An Ubuntu 18.04 image with gcloud, required for any VM. Changing it replaces the VMs."),
  serverMachineType: machineType.optional().describe("The server VM's size. Default: n1-standard-8."),
  clientMachineType: machineType.optional().describe("The client VM's size. Default: n1-standard-2."),
  zone: like(`${REGION}-[a-z]`, "a zone, such as europe-west1-b")
    .optional()
    .describe("Changing it replaces the VMs. Default: the region's zone c."),
  subnetwork: like(NAME, "the name of a subnetwork in this project and region")
    .optional()
    .describe("With `runOn: vm`, a subnetwork of yours. Default: a new network."),
  nat: z.boolean().optional().describe("Add Cloud NAT for the VMs. Default: only in a new network."),
  sourceUrl: address("https").optional().describe("The Git repository that VMs install from. Default: upstream's."),
  proxyUrl: address("https")
    .optional()
    .describe("Where the server VM downloads the Cloud SQL proxy, version 2. Default: upstream's."),
});

export type ForsetiSpec = z.output<typeof settings>;

export const forsetiSchema = settings.superRefine((spec, ctx) => {
  const fail = (message: string, ...path: string[]): void => ctx.addIssue({ code: "custom", path, message });
  const only = (applies: boolean, where: string, ...keys: (keyof ForsetiSpec)[]): void => {
    for (const key of keys.filter((key) => !applies && spec[key] !== undefined))
      fail(`applies only with ${where}; remove it, or set that`, key);
  };

  const [first, ...others] = (["organizationId", "folderId", "roots"] as const).filter((key) => spec[key]);
  if (!first) fail("has nothing to scan; set `organizationId`, `folderId` or `roots`");
  for (const key of others) fail(`excludes \`${first}\`; keep the one that names what to scan`, key);

  const onVm = spec.runOn === "vm";
  only(!onVm, "`runOn: gke`", "method", "image", "proxyImage", "labels", "patches");
  only(onVm, "`runOn: vm`", "serverMachineType", "subnetwork", "proxyUrl");
  only(spec.method === "helm", "`method: helm`", "chart", "chartVersion", "values");
  only(spec.method !== "helm", "`method: manifests`", "patches");
  only(spec.clientVm, "`clientVm: true`", "clientMachineType");
  only(onVm || spec.clientVm, "`runOn: vm` or `clientVm: true`", "vmImage", "zone", "nat", "sourceUrl");
  if ((onVm || spec.clientVm) && spec.vmImage === undefined) {
    fail("is required for a VM, as Google withdrew the Ubuntu 18.04 that Forseti needs; name your own", "vmImage");
  }
  if (onVm && spec.nat === false && spec.subnetwork === undefined)
    fail("leaves the VMs of a new network no way to download Forseti; remove it, or set `subnetwork`", "nat");

  for (const scanner of ["group", "groups_settings"] as const) {
    if (spec.rules[scanner] && spec.adminEmail === undefined)
      fail("needs Workspace's groups, which only an admin can read; set `adminEmail`", "rules", scanner);
  }
});

/** What is scanned, as in `folders/123`. */
export function rootsOf({ organizationId, folderId, roots }: ForsetiSpec): string[] {
  if (roots) return [...new Set(roots)].sort();
  return [folderId ? `folders/${folderId}` : `organizations/${organizationId}`];
}

export function parseRoot(root: string): { type: "organization" | "folder" | "project"; id: string } {
  const [plural, id = ""] = root.split("/");
  return { type: plural === "organizations" ? "organization" : plural === "folders" ? "folder" : "project", id };
}
