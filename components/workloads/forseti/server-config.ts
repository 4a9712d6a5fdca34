// The server's forseti_conf_server.yaml.
import { stringify } from "yaml";
import { derive, interpolate } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import { mapValues, type Deferred, type Json, type Value, type ValueMap } from "../../core/config/values";
import { rulesOf } from "./rules";
import { scannerNames, SCANNERS, type Scanner } from "./scanners";
import { rootsOf, type ForsetiSpec } from "./schema";
import type { Text } from "./text";

export const CONFIG_FILE = "forseti_conf_server.yaml";

/** Google's default quota for each API, as `[calls, seconds]`. */
const QUOTAS: Record<string, [number, number]> = {
  admin: [14, 1],
  appengine: [18, 1],
  bigquery: [160, 1],
  cloudasset: [1, 1],
  cloudbilling: [5, 1.2],
  compute: [18, 1],
  container: [9, 1],
  crm: [4, 1.2],
  groupssettings: [5, 1.1],
  iam: [90, 1],
  logging: [9, 1],
  servicemanagement: [2, 1.1],
  serviceusage: [4, 1.1],
  sqladmin: [1, 1.1],
};

const toYaml = defineFunction("forseti/config", (content: Json) =>
  stringify(content, { compat: "yaml-1.1", aliasDuplicateObjects: false, sortMapEntries: true, lineWidth: 0 }),
);

/** Forseti reads YAML 1.1, where `no` and `0123` are not text unless they are quoted. */
export function yamlFile(content: Value): string | Deferred {
  return derive(content, toYaml);
}

/** The result is a secret if a notifier has a SendGrid key or a Slack webhook. */
export function serverConfig(spec: ForsetiSpec, buckets: { server: Text; assets: Text }): Text {
  const roots = rootsOf(spec);
  const rules = rulesOf(spec);
  const folder = (name: string): Text => interpolate`gs://${buckets.server}/${name}`;
  return yamlFile({
    global: {},
    inventory: {
      ...(roots.length === 1 ? { root_resource_id: roots[0] } : { composite_root_resources: roots }),
      excluded_resources: spec.exclude,
      domain_super_admin_email: spec.adminEmail ?? "",
      retention_days: spec.retentionDays ?? -1,
      cai: { enabled: true, gcs_path: interpolate`gs://${buckets.assets}`, api_timeout: 3600 },
      api_quota: {
        ...mapValues(QUOTAS, ([max_calls, period], api) => ({
          max_calls,
          period,
          disable_polling: spec.adminEmail === undefined && (api === "admin" || api === "groupssettings"),
        })),
        storage: { disable_polling: false },
      },
    },
    scanner: {
      rules_path: folder("rules"),
      output_path: folder("scanner_violations"),
      scanners: scannerNames.map((name) => ({ name, enabled: rules.has(name) })),
    },
    notifier: notifier(spec.notify, [...rules.keys()], folder),
  });
}

function notifier(
  { email, slackWebhook, securityCenterSource }: ForsetiSpec["notify"],
  scanners: Scanner[],
  folder: (name: string) => Text,
): ValueMap {
  const notifiers = [
    { name: "gcs_violations", configuration: { data_format: "csv", gcs_path: folder("scanner_violations") } },
    email && { name: "email_violations" },
    slackWebhook && { name: "slack_webhook", configuration: { data_format: "json", webhook_url: slackWebhook } },
  ].filter(Boolean);
  return {
    api_quota: { securitycenter: { max_calls: 14, period: 1 } },
    email_connector: email && {
      name: "sendgrid",
      auth: { api_key: email.sendgridApiKey },
      sender: email.from,
      recipient: email.to,
      data_format: "csv",
    },
    resources: scanners.map((name) => ({
      resource: `${SCANNERS[name].finds}_violations`,
      should_notify: true,
      notifiers,
    })),
    violation: { cscc: { enabled: securityCenterSource !== undefined, source_id: securityCenterSource } },
    inventory: {
      gcs_summary: { enabled: true, data_format: "csv", gcs_path: folder("inventory_summary") },
      email_summary: { enabled: email !== undefined },
    },
  };
}
