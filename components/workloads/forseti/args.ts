// Written by `npm run reference`. To change it, edit the schemas.
import type { Output } from "@pulumi/pulumi";
import type { AnyInput } from "../../core/config/fields";
import type { CommonWorkloadConfig } from "../../pulumi/workload-config";

/** The keys of a workload with `type: forseti`. */
export type ForsetiConfig = CommonWorkloadConfig & {
  /**
   * Where the server runs. Changing it keeps the data.
   * @default "gke"
   */
  runOn?: "gke" | "vm" | undefined;
  /** The organization to scan. It needs this, `folderId` or `roots`. */
  organizationId?: string | undefined;
  /** A folder to scan, in place of an organization. */
  folderId?: string | undefined;
  /** What to scan, as `organizations/N`, `folders/N` or `projects/ID`. */
  roots?: string[] | undefined;
  /**
   * What to leave out of the inventory, written as in `roots`.
   * @default []
   */
  exclude?: string[] | undefined;
  /** The domain of your own users. */
  domain: string;
  /** A Workspace super admin to act as. It turns on the group scanner. */
  adminEmail?: string | undefined;
  /**
   * When to scan, as cron, in UTC.
   * @default "17 *\/2 * * *"
   */
  schedule?: string | undefined;
  /** How long to keep inventories. Default: for ever. */
  retentionDays?: number | undefined;
  /**
   * By scanner: rules that take the place of the starter's.
   * @default {}
   */
  rules?:
    | {
        /** The content of this scanner's rules file, or false to turn it off. */
        audit_logging?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        bigquery?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        blacklist?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        bucket_acl?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        cloudsql_acl?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        enabled_apis?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        firewall_rule?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        forwarding_rule?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        group?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        groups_settings?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        iam_policy?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        iap?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        instance_network_interface?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        ke_scanner?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        ke_version_scanner?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        kms_scanner?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        lien?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        location?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        log_sink?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        resource?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        retention?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        role?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
        /** The content of this scanner's rules file, or false to turn it off. */
        service_account_key?: false | Record<string, AnyInput> | Record<string, AnyInput>[] | undefined;
      }
    | undefined;
  /**
   * Where violations go, besides the server's bucket.
   * @default {}
   */
  notify?:
    | {
        /** Mail violations and a summary of each inventory. */
        email?:
          | {
              /** The SendGrid key, as `${secrets.NAME.KEY}`. */
              sendgridApiKey: string | Output<string>;
              /** The sender. */
              from: string;
              /** The recipient. */
              to: string;
            }
          | undefined;
        /** A Slack webhook's URL, as `${secrets.NAME.KEY}`. */
        slackWebhook?: string | Output<string> | undefined;
        /** The Security Command Center source to report findings to. */
        securityCenterSource?: string | undefined;
      }
    | undefined;
  /**
   * Let the server's account change the firewalls that it scans.
   * @default false
   */
  enforcer?: boolean | undefined;
  /**
   * The server's log level.
   * @default "info"
   */
  logLevel?: "debug" | "info" | "warning" | "error" | undefined;
  /**
   * Forseti's image tag and, on a VM, its Git tag.
   * @default "v2.25.1"
   */
  version?: string | undefined;
  /** Changing it replaces the database and buckets. Default: the cluster's, or on a VM `gcp:region`. */
  region?: string | undefined;
  /**
   * The Cloud SQL instance.
   * @default {}
   */
  database?:
    | {
        /**
         * Forseti was made for 5.7. An upgrade is in place, and cannot be undone.
         * @default "MYSQL_5_7"
         */
        version?: "MYSQL_5_7" | "MYSQL_8_0" | undefined;
        /**
         * Its size. Changing it restarts the database.
         * @default "db-n1-standard-4"
         */
        tier?: string | undefined;
        /**
         * The first size of its disk, which grows by itself.
         * @default 25
         */
        diskSizeGb?: number | undefined;
        /**
         * Keep a standby in another zone.
         * @default false
         */
        highAvailability?: boolean | undefined;
      }
    | undefined;
  /** How it is installed on GKE. Default: manifests. */
  method?: "manifests" | "helm" | undefined;
  /** Forseti's image without a tag, on GKE. Default: gcr.io/forseti-containers/forseti. */
  image?: string | undefined;
  /** The Cloud SQL proxy's image with its tag, version 2. Default: upstream's. */
  proxyImage?: string | undefined;
  /** A path, an archive's URL or an oci:// address. Default: upstream's. */
  chart?: string | undefined;
  /** For upstream's chart or an oci:// one. Default: 2.2.0. */
  chartVersion?: string | undefined;
  /** More values for the chart. */
  values?: Record<string, AnyInput> | undefined;
  /**
   * Add a VM with Forseti's command line.
   * @default false
   */
  clientVm?: boolean | undefined;
  /** An Ubuntu 18.04 image with gcloud, required for any VM. Changing it replaces the VMs. */
  vmImage?: string | undefined;
  /** The server VM's size. Default: n1-standard-8. */
  serverMachineType?: string | undefined;
  /** The client VM's size. Default: n1-standard-2. */
  clientMachineType?: string | undefined;
  /** Changing it replaces the VMs. Default: the region's zone c. */
  zone?: string | undefined;
  /** With `runOn: vm`, a subnetwork of yours. Default: a new network. */
  subnetwork?: string | undefined;
  /** Add Cloud NAT for the VMs. Default: only in a new network. */
  nat?: boolean | undefined;
  /** The Git repository that VMs install from. Default: upstream's. */
  sourceUrl?: string | undefined;
  /** Where the server VM downloads the Cloud SQL proxy, version 2. Default: upstream's. */
  proxyUrl?: string | undefined;
};
