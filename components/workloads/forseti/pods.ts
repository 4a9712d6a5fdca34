// The parts of Forseti's pods that our manifests and the post-rendered chart share.
import type { ValueMap } from "../../core/config/values";
import type { ForsetiSpec } from "./schema";
import { DATABASE, DATABASE_PORT, PROXY_VERSION, SERVER_PORT, SERVICES } from "./server";
import { CONFIG_FILE } from "./server-config";
import type { Text } from "./text";

export const HOME = "/forseti-security";
export const DEFAULT_IMAGE = "gcr.io/forseti-containers/forseti";
export const FORSETI_USER = 1000;
export const PROXY_USER = 65532;

/** The chart's own names, so that a change of `method` updates each object in place. */
export const NAMES = {
  databaseSecret: "database-secret",
  serverAccount: "forseti-server",
  orchestratorAccount: "forseti-orchestrator",
};

/** The values that the Kubernetes objects take from Google Cloud resources. */
export interface CloudInputs {
  serverEmail: Text;
  clientEmail: Text;
  connectionName: Text;
  password: Text;
  config: Text;
  serverBucket: Text;
  /** With a client VM: the internal addresses of the load balancer and of that VM. */
  addresses?: { server: Text; client: Text };
}

export function restricted(runAsUser: number): ValueMap {
  return {
    runAsUser,
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
}

/** Bypasses the image's entry script, which always traces its commands and so would log the password. */
export function serverCommand(name: string, { logLevel }: ForsetiSpec): ValueMap {
  const database = `mysql+pymysql://$(SQL_DB_USER):$(SQL_DB_PASSWORD)@${name}-database:${DATABASE_PORT}/${DATABASE}`;
  return {
    command: ["forseti_server"],
    args: [
      `--endpoint=0.0.0.0:${SERVER_PORT}`,
      `--forseti_db=${database}`,
      `--config_file_path=${HOME}/${CONFIG_FILE}`,
      `--log_level=${logLevel}`,
      "--enable_console_log",
      "--services",
      ...SERVICES,
    ],
  };
}

export function proxyContainer({ proxyImage }: ForsetiSpec, { connectionName }: CloudInputs): ValueMap {
  return {
    name: "cloudsql-proxy",
    image: proxyImage ?? `gcr.io/cloud-sql-connectors/cloud-sql-proxy:${PROXY_VERSION}`,
    args: ["--address=0.0.0.0", `--port=${DATABASE_PORT}`, "--structured-logs", connectionName],
    ports: [{ containerPort: DATABASE_PORT }],
    resources: { requests: { cpu: "100m", memory: "128Mi" } },
    securityContext: restricted(PROXY_USER),
  };
}
