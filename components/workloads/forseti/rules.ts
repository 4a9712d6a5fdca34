// The starter rules: a few that any organization wants, in Forseti's own format.
import type { Value, ValueMap } from "../../core/config/values";
import { scannerNames, type Scanner } from "./scanners";
import { parseRoot, rootsOf, type ForsetiSpec } from "./schema";

const EVERYONE = ["allUsers", "allAuthenticatedUsers"];
const LONGEST_KEY_DAYS = 90;

/** The rules of each enabled scanner. A scanner without rules is disabled, since it would only log an error. */
export function rulesOf(spec: ForsetiSpec): Map<Scanner, Value> {
  const all = { ...starterRules(spec), ...spec.rules };
  return new Map(scannerNames.flatMap((name) => (all[name] ? [[name, all[name]] as const] : [])));
}

function starterRules(spec: ForsetiSpec): Partial<Record<Scanner, Value>> {
  const scanned = rootsOf(spec)
    .map(parseRoot)
    .map(({ type, id }) => ({ type, resource_ids: [id] }));
  // A wildcard is used because Forseti matches a project by its id, and a root may give its number instead.
  const projects = [{ type: "project", resource_ids: ["*"] }];
  const organizations = scanned.filter(({ type }) => type === "organization");

  return {
    iam_policy: { rules: iamRules(spec.domain) },
    bucket_acl: {
      rules: EVERYONE.map((entity) => ({
        name: `No bucket ACL names ${entity}`,
        resource: scanned,
        entity,
        ...{ bucket: "*", email: "*", domain: "*", role: "*" },
      })),
    },
    bigquery: {
      rules: [
        {
          name: "No dataset is open to every Google account",
          mode: "blacklist",
          resource: scanned,
          dataset_ids: ["*"],
          bindings: [{ role: "*", members: [{ special_group: "allAuthenticatedUsers" }] }],
        },
      ],
    },
    cloudsql_acl: {
      // A rule matches one TLS setting only, which it reads as text.
      rules: ["true", "false"].map((tls) => ({
        name: `No database admits the whole internet (TLS required: ${tls})`,
        resource: scanned,
        instance_name: "*",
        authorized_networks: "0.0.0.0/0",
        ssl_enabled: tls,
      })),
    },
    firewall_rule: firewallRules(scanned),
    ke_version_scanner: {
      rules: [
        {
          name: "Clusters run versions that GKE still offers",
          resource: projects,
          check_serverconfig_valid_master_versions: true,
          check_serverconfig_valid_node_versions: true,
        },
      ],
    },
    service_account_key: {
      rules: [
        { name: `No account key is over ${LONGEST_KEY_DAYS} days old`, resource: projects, max_age: LONGEST_KEY_DAYS },
      ],
    },
    // This scanner takes no folder or project.
    kms_scanner: organizations.length > 0 && {
      rules: [
        {
          name: "Keys are rotated every year",
          mode: "whitelist",
          resource: organizations,
          key: [{ rotation_period: 365 }],
        },
      ],
    },
    group: spec.adminEmail !== undefined && [
      {
        name: `Groups hold only members of ${spec.domain}`,
        mode: "whitelist",
        group_email: "my_customer",
        conditions: [{ member_email: `@${spec.domain}` }],
      },
    ],
  };
}

function iamRules(domain: string): ValueMap[] {
  const rule = (name: string, mode: string, type: string, role: string, members: string[]): ValueMap => ({
    name,
    mode,
    resource: [{ type, applies_to: "self", resource_ids: ["*"] }],
    inherit_from_parents: true,
    bindings: [{ role, members }],
  });
  const ours = [`user:*@${domain}`, `group:*@${domain}`, "serviceAccount:*@*.gserviceaccount.com"];
  const admin = "roles/resourcemanager.organizationAdmin";
  return [
    ...EVERYONE.map((member) => rule(`No bucket grants a role to ${member}`, "blacklist", "bucket", "*", [member])),
    rule(`No person outside ${domain} owns a project`, "whitelist", "project", "roles/owner", ours),
    rule(`No person outside ${domain} runs the organization`, "whitelist", "organization", admin, ours),
  ];
}

function firewallRules(scanned: ValueMap[]): ValueMap {
  const id = "no-ingress-on-every-port";
  const everyPort = ["tcp", "udp"].map((IPProtocol) => ({ IPProtocol, ports: ["all"] }));
  return {
    rules: [
      {
        rule_id: id,
        description: "An ingress rule names the ports that it opens",
        mode: "blacklist",
        match_policies: [{ direction: "ingress", allowed: ["*"] }],
        verify_policies: [{ IPProtocol: "all" }, ...everyPort].map((allowed) => ({ allowed: [allowed] })),
      },
    ],
    rule_groups: [{ group_id: "starter", rule_ids: [id] }],
    org_policy: { resources: scanned.map((root) => ({ ...root, rules: { group_ids: ["starter"] } })) },
  };
}
