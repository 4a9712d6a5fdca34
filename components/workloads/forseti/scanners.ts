/** For each scanner, the name of its rules file, and the name under which notifiers receive its violations. */
export const SCANNERS = {
  audit_logging: { file: "audit_logging_rules", finds: "audit_logging" },
  bigquery: { file: "bigquery_rules", finds: "bigquery_acl" },
  blacklist: { file: "blacklist_rules", finds: "blacklist" },
  bucket_acl: { file: "bucket_rules", finds: "buckets_acl" },
  cloudsql_acl: { file: "cloudsql_rules", finds: "cloudsql_acl" },
  enabled_apis: { file: "enabled_apis_rules", finds: "enabled_apis" },
  firewall_rule: { file: "firewall_rules", finds: "firewall_rule" },
  forwarding_rule: { file: "forwarding_rules", finds: "forwarding_rule" },
  group: { file: "group_rules", finds: "groups" },
  groups_settings: { file: "groups_settings_rules", finds: "groups_settings" },
  iam_policy: { file: "iam_rules", finds: "iam_policy" },
  iap: { file: "iap_rules", finds: "iap" },
  instance_network_interface: { file: "instance_network_interface_rules", finds: "instance_network_interface" },
  ke_scanner: { file: "ke_scanner_rules", finds: "ke" },
  ke_version_scanner: { file: "ke_rules", finds: "ke_version" },
  kms_scanner: { file: "kms_rules", finds: "kms" },
  lien: { file: "lien_rules", finds: "lien" },
  location: { file: "location_rules", finds: "location" },
  log_sink: { file: "log_sink_rules", finds: "log_sink" },
  resource: { file: "resource_rules", finds: "resource" },
  retention: { file: "retention_rules", finds: "retention" },
  // Upstream's sample config listens for `role_violations`, which nothing sends.
  role: { file: "role_rules", finds: "custom_role" },
  service_account_key: { file: "service_account_key_rules", finds: "service_account_key" },
} as const;

export type Scanner = keyof typeof SCANNERS;

export const scannerNames = Object.keys(SCANNERS) as Scanner[];
