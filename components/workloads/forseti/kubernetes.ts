// Forseti's Kubernetes objects. All that they need from Google Cloud is passed in as `CloudInputs`.
import type { ValueMap } from "../../core/config/values";
import { REVISION } from "../../core/plan/names";
import { secretObject, serviceAccount, valueFrom } from "../../core/plan/objects";
import type { Manifest } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { Workload } from "../../core/spec/workload";
import { networkPolicies, services } from "./access";
import { planChart } from "./chart";
import {
  DEFAULT_IMAGE,
  FORSETI_USER,
  HOME,
  NAMES,
  proxyContainer,
  restricted,
  serverCommand,
  type CloudInputs,
} from "./pods";
import type { ForsetiSpec } from "./schema";
import { DATABASE_USER, SERVER_PORT, STAGE } from "./server";
import { CONFIG_FILE } from "./server-config";
import type { Text } from "./text";

const LONGEST_NAME = 52 - "-orchestrator".length;

type Forseti = Workload<ForsetiSpec>;

/** Returns the server's address in the cluster. */
export function planObjects(workload: Forseti, cloudInputs: CloudInputs, context: WorkloadContext): string {
  const { name, namespace, path, spec } = workload;
  if (name.length > LONGEST_NAME || !/^[a-z]/.test(name)) {
    const fix = `use a key of at most ${LONGEST_NAME} characters that starts with a letter`;
    context.error(path, `cannot name a CronJob and a Service; ${fix}`);
  }

  const inputs = { stage: STAGE.inputs };
  const credentials = { username: DATABASE_USER, password: cloudInputs.password };
  const secrets = [
    secretObject({ name: NAMES.databaseSecret, namespace }, credentials),
    secretObject({ name: `${name}-server-conf`, namespace }, { [CONFIG_FILE]: cloudInputs.config }),
  ];
  // The server reads both Secrets only at start-up, so a change must restart it.
  const annotations = { [REVISION]: context.objects.revision(secrets.map((secret) => context.add(secret, inputs))) };
  for (const policy of networkPolicies(workload, cloudInputs)) context.add(policy, inputs);

  if (spec.method === "helm") {
    planChart(workload, cloudInputs, annotations, context);
  } else {
    context.add(boundAccount(NAMES.serverAccount, namespace, cloudInputs.serverEmail), inputs);
    context.add(boundAccount(NAMES.orchestratorAccount, namespace, cloudInputs.clientEmail), inputs);
    const proxy = deployment(workload, "database", { containers: [proxyContainer(spec, cloudInputs)] });
    const server = deployment(workload, "server", serverPod(workload), annotations);
    for (const object of [proxy, server, ...services(workload, cloudInputs)])
      context.add(object, { stage: STAGE.server });
    context.add(orchestrator(workload), { stage: STAGE.clients });
  }
  return `${name}-server.${namespace}.svc:${SERVER_PORT}`;
}

function boundAccount(name: string, namespace: string, email: Text): Manifest {
  return serviceAccount({ name, namespace, annotations: { "iam.gke.io/gcp-service-account": email } });
}

const imageOf = ({ image = DEFAULT_IMAGE, version }: ForsetiSpec): string => `${image}:${version}`;

function deployment({ name, namespace }: Forseti, part: string, pod: ValueMap, annotations?: ValueMap): Manifest {
  const labels = { component: `forseti-${part}` };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: `${name}-${part}`, namespace },
    spec: {
      replicas: 1,
      selector: { matchLabels: labels },
      template: { metadata: { labels, annotations }, spec: { serviceAccountName: NAMES.serverAccount, ...pod } },
    },
  };
}

function serverPod({ name, namespace, spec }: Forseti): ValueMap {
  const credential = (key: string): ValueMap =>
    valueFrom({ kind: "Secret", namespace, name: NAMES.databaseSecret, key });
  return {
    containers: [
      {
        name: "forseti-server",
        image: imageOf(spec),
        ...serverCommand(name, spec),
        env: [
          { name: "FORSETI_HOME", value: HOME },
          { name: "FORSETI_PLATFORM", value: "gke" },
          { name: "SQL_DB_USER", valueFrom: credential("username") },
          { name: "SQL_DB_PASSWORD", valueFrom: credential("password") },
        ],
        ports: [{ containerPort: SERVER_PORT }],
        readinessProbe: { tcpSocket: { port: SERVER_PORT } },
        resources: { requests: { cpu: "500m", memory: "2Gi" } },
        securityContext: restricted(FORSETI_USER),
        volumeMounts: [{ name: "config", mountPath: HOME, readOnly: true }],
      },
    ],
    volumes: [{ name: "config", secret: { secretName: `${name}-server-conf` } }],
  };
}

function orchestrator({ name, namespace, spec }: Forseti): Manifest {
  const container = {
    name: `${name}-orchestrator`,
    image: imageOf(spec),
    args: ["--run_client", "--server_host", `${name}-server`],
    env: [{ name: "FORSETI_HOME", value: HOME }],
    resources: { requests: { cpu: "100m", memory: "256Mi" } },
    securityContext: restricted(FORSETI_USER),
  };
  const template = {
    metadata: { labels: { component: "forseti-orchestrator" } },
    spec: { serviceAccountName: NAMES.orchestratorAccount, restartPolicy: "Never", containers: [container] },
  };
  return {
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: { name: `${name}-orchestrator`, namespace },
    spec: { schedule: spec.schedule, concurrencyPolicy: "Forbid", jobTemplate: { spec: { template } } },
  };
}
