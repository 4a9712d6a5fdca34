// Validates a NiFi's settings. NiFiKop checks only its CRDs' schemas, so a bad cluster would show only as a timeout.
import { isMap, valueAt } from "../../core/config/values";
import type { WorkloadContext } from "../../core/plugins/workload";
import { isNifi1, mebibytes, type NifiSpec, type NifiWorkload } from "./schema";

const LONGEST_LABEL = 63;
const LONGEST_COMMON_NAME = 64;
const METRICS_PATH = "/nifi-api/flow/metrics/prometheus";

export function checkNames({ name, namespace, path, spec }: NifiWorkload, context: WorkloadContext): void {
  if (!/^[a-z]/.test(name))
    context.error(path, "names a Service, which cannot start with a digit; start it with a letter");
  const limits: [made: string, longest: number, fix: string][] = [
    [`${name}-controller`, LONGEST_LABEL, "shorten the key"],
    [`${name}.${namespace}`, LONGEST_LABEL, "shorten the key or the namespace"],
  ];
  if (spec.tls === true) {
    const fix = "shorten the key or the namespace, or set `tls.issuer`";
    limits.push([`${name}-ca.${namespace}.${spec.clusterDomain}`, LONGEST_COMMON_NAME, fix]);
  }
  const [made, longest, fix] = limits.find(([made, longest]) => made.length > longest) ?? [];
  if (made)
    context.error(path, `makes NiFiKop use the name ${made}, which may have only ${longest} characters; ${fix}`);
}

export function checkSettings(spec: NifiSpec, context: WorkloadContext): void {
  const refuse = (key: string, message: string): void => context.error(context.at(key), message);
  const warn = (key: string, message: string): void => context.warn(context.at(key), message);

  if (/^1\.(\d|1[0-5])\./.test(spec.version)) refuse("version", "is older than NiFiKop supports; use 1.16.0 or later");
  if (!spec.zookeeper) {
    if (isNifi1(spec)) refuse("zookeeper", "is required for NiFi 1; give HOST:PORT, or use NiFi 2, which needs none");
    else if (spec.zookeeperPath) refuse("zookeeperPath", "has no effect without `zookeeper`; remove it");
    else if (spec.nodes > 1) {
      warn(
        "nodes",
        "may stall in ClusterInitialized, as NiFiKop 1.17.0 hides starting nodes from each other; if so, set `zookeeper`",
      );
    }
  }
  if (spec.metrics && !isNifi1(spec))
    refuse("metrics", `needs a reporting task that NiFi 2 lacks; remove it, and scrape ${METRICS_PATH}`);

  if (mebibytes(spec.memory) < 1024) refuse("memory", "is too little for NiFi to start; use 1Gi or more");
  else if (spec.heap && mebibytes(spec.heap) >= mebibytes(spec.memory))
    refuse("heap", `leaves nothing of \`memory\` (${spec.memory}) for the rest of Java; lower it, or raise \`memory\``);

  if (spec.tls !== false) return;
  if (spec.login) refuse("login", "has no effect, as NiFi has no login without TLS; remove `tls: false`");
  if (spec.ingress)
    refuse("ingress", "would let anyone run code, as NiFi has no login without TLS; remove `tls: false`");
  warn("tls", "is off, so whoever reaches this NiFi can run code on it; remove this outside a trial");
}

const IDENTITY = "would lock the operator or the nodes out of NiFi; remove it";
const CLAIMS = "decides which claims hold the data";

/** Patches to refuse, by kind and path in `spec`. If `only` is given, only that value is refused. */
const REFUSED_PATCHES: [kind: string, path: string, message: string, only?: unknown][] = [
  ["NifiCluster", "nodes", `${CLAIMS}; set \`nodes\` on the workload`],
  [
    "NifiCluster",
    "nodeConfigGroups.default.storageConfigs",
    `${CLAIMS}; use \`storage\`, or patch externalVolumeConfigs`,
  ],
  ["NifiCluster", "nodeConfigGroups", `${CLAIMS}; patch its fields one by one`, null],
  ["NifiCluster", "nodeConfigGroups.default", `${CLAIMS}; patch its fields one by one`, null],
  ["NifiCluster", "controllerUserIdentity", IDENTITY],
  ["NifiCluster", "nifiControllerTemplate", IDENTITY],
  ["NifiCluster", "nodeUserIdentityTemplate", IDENTITY],
  ["NifiCluster", "listenersConfig", "is needed, or the operator crashes; patch its fields one by one", null],
  [
    "NifiCluster",
    "listenersConfig.sslSecrets.clusterScoped",
    "needs rights that NiFiKop lacks; set `tls.issuer`",
    true,
  ],
  ["NifiCluster", "readOnlyConfig.nifiProperties.overrideSecretConfig", "holds the sensitive key; use `properties`"],
  ["NifiCluster", "initContainerImage", "has no effect in NiFiKop; patch initContainers"],
  ["NifiDataflow", "registryClientRef", "is needed, or the operator crashes; set the flow's `registry`", null],
];

export function checkPatches(spec: NifiSpec, context: WorkloadContext): void {
  for (const [kind, path, message, only] of REFUSED_PATCHES) {
    const at = [kind, "spec", ...path.split(".")];
    const value = valueAt(spec.patches, at);
    if (value !== undefined && (only === undefined || value === only))
      context.error(context.at("patches", ...at), message);
  }
  const at = ["NifiCluster", "spec", "listenersConfig", "internalListeners"];
  const listeners = [valueAt(spec.patches, at)].flat();
  if (!isNifi1(spec) && listeners.some((listener) => isMap(listener) && listener.type === "prometheus")) {
    const message = `has a prometheus listener, with which NiFi 2 never turns ready; scrape ${METRICS_PATH}`;
    context.error(context.at("patches", ...at), message);
  }
}
