// The server VM and the client VM.
import type * as gcp from "@pulumi/gcp";
import { enableApi } from "../../clouds/gcp";
import { derive, interpolate } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import type { WorkloadContext } from "../../core/plugins/workload";
import { grantOnBucket, type Account } from "./accounts";
import { planBucket, planFile, type Foundation } from "./foundation";
import { planFirewall, type Network } from "./network";
import type { ForsetiSpec } from "./schema";
import { clientScript, serverScript } from "./scripts";
import { PROXY_VERSION, STAGE } from "./server";
import { yamlFile } from "./server-config";
import type { Text } from "./text";

const SOURCE_URL = "https://github.com/forseti-security/forseti-security.git";
const PROXY_URL = `https://storage.googleapis.com/cloud-sql-connectors/cloud-sql-proxy/v${PROXY_VERSION}/cloud-sql-proxy.linux.amd64`;
const CLIENT_CONFIG = "configs/forseti_conf_client.yaml";

interface Machine {
  account: Account;
  address: Text;
  machineType: string;
  disk: { size: number; type: string };
  script: Text;
  stage: number;
}

export class Vms {
  constructor(
    private readonly spec: ForsetiSpec,
    private readonly foundation: Foundation,
    private readonly network: Network,
    private readonly context: WorkloadContext,
  ) {}

  server(address: Text): void {
    const { spec, foundation, network, context } = this;
    const { sourceUrl = SOURCE_URL, proxyUrl = PROXY_URL, version, schedule, logLevel } = spec;
    const { server, client } = foundation.accounts;
    planFirewall(server, spec.clientVm ? client : undefined, network, foundation, context);
    const settings = {
      ...{ sourceUrl, proxyUrl, version, schedule, logLevel },
      connectionName: foundation.connectionName,
      passwordSecret: this.serverSecret("database-password", foundation.password),
      configSecret: this.serverSecret("server-config", foundation.config),
    };
    this.machine({
      account: server,
      address,
      machineType: spec.serverMachineType ?? "n1-standard-8",
      disk: { size: 100, type: "pd-ssd" },
      script: derive(settings, toServerScript),
      stage: STAGE.server,
    });
  }

  client(addresses: { server: Text; client: Text }): void {
    const { spec, foundation, network, context } = this;
    const { sourceUrl = SOURCE_URL, version } = spec;
    const { client } = foundation.accounts;
    planFirewall(client, undefined, network, foundation, context);
    const bucket = planBucket("client", foundation, context).get("name");
    grantOnBucket("client", bucket, "objectViewer", client, context);
    planFile(CLIENT_CONFIG, bucket, yamlFile({ server_ip: addresses.server }), context);
    const settings = { sourceUrl, version, configUrl: interpolate`gs://${bucket}/${CLIENT_CONFIG}` };
    this.machine({
      account: client,
      address: addresses.client,
      machineType: spec.clientMachineType ?? "n1-standard-2",
      disk: { size: 20, type: "pd-balanced" },
      script: derive(settings, toClientScript),
      stage: STAGE.clients,
    });
  }

  /** Stores a value in Secret Manager, readable only by the server's account. Returns the secret's id. */
  private serverSecret(key: string, secretData: Text): Text {
    const { context, foundation } = this;
    const secret = context.resources.add<gcp.secretmanager.SecretArgs>(
      "gcp:secretmanager/secret:Secret",
      key,
      { secretId: foundation.named(key), replication: { auto: {} }, deletionProtection: false },
      { after: [enableApi(context.resources, "secretmanager")] },
    );
    context.resources.add<gcp.secretmanager.SecretVersionArgs>("gcp:secretmanager/secretVersion:SecretVersion", key, {
      secret: secret.get("id"),
      secretData,
    });
    context.resources.add<gcp.secretmanager.SecretIamMemberArgs>(
      "gcp:secretmanager/secretIamMember:SecretIamMember",
      key,
      {
        secretId: secret.get("id"),
        role: "roles/secretmanager.secretAccessor",
        member: foundation.accounts.server.member,
      },
    );
    return secret.get("secretId");
  }

  private machine({ account, address, machineType, disk, script, stage }: Machine): void {
    const { spec, foundation } = this;
    this.context.resources.add<gcp.compute.InstanceArgs>(
      "gcp:compute/instance:Instance",
      account.key,
      {
        name: foundation.named(`${account.key}-vm`),
        zone: spec.zone ?? interpolate`${foundation.region}-c`,
        machineType,
        allowStoppingForUpdate: true,
        bootDisk: { initializeParams: { image: spec.vmImage, ...disk } },
        networkInterfaces: [{ subnetwork: this.network.subnetwork, networkIp: address }],
        serviceAccount: { email: account.email, scopes: ["cloud-platform"] },
        metadata: { "enable-oslogin": "TRUE", "block-project-ssh-keys": "TRUE" },
        // Unlike `metadata.startup-script`, a change here replaces the VM, so the new script runs. A VM holds no data.
        metadataStartupScript: script,
      },
      // The replacement needs the same name and address.
      { stage, deleteBeforeReplace: true },
    );
  }
}

const toServerScript = defineFunction("forseti/server-script", serverScript);
const toClientScript = defineFunction("forseti/client-script", clientScript);
