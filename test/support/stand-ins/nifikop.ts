// Stands in for NiFiKop 1.17.0, and for the kubelet under its pods. It follows NiFiKop's source in what Slipway relies on.
import type { Rule } from "../controller";

const GROUP = "nifi.konpyutaika.com";
export const NIFI_KINDS = ["Cluster", "User", "UserGroup", "RegistryClient", "ParameterContext", "Dataflow"].map(
  (kind) => `Nifi${kind}`,
);
export const apiOf = (kind) => `${GROUP}/${kind === "NifiRegistryClient" ? "v2alpha1" : "v1"}`;
export const pluralOf = (kind) => `${kind.toLowerCase()}s`;

/** An image that cannot be pulled, and a flow that no registry has. */
export const [WRONG_IMAGE, MISSING_FLOW] = ["example.com/no-nifi:1", "missing"];
/** Long enough for an `up` that trusts an old status to end first. */
const DELAY_MS = 700;
/** The name under which the API server records NiFiKop's writes. */
const AS_NIFIKOP = "?fieldManager=manager";

const ownerOf = ({ metadata: { name, uid } }) => [
  { apiVersion: apiOf(""), kind: "NifiCluster", name, uid, controller: true },
];
const isReady = (pod) =>
  pod?.status.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
const podsOf = async (cluster, { name, namespace }) =>
  (await cluster.api("GET", `/api/v1/namespaces/${namespace}/pods?labelSelector=nifi_cr=${name}`)).items;

/** `needs` is as in a `Rule`. `down` holds the names of the NiFis that do not answer. */
export function nifikop(needs: Rule["needs"] = () => []) {
  const down = new Set<string>();
  const since = new Map<string, number>();
  const rules = NIFI_KINDS.map((kind): Rule => ({
    apiVersion: apiOf(kind),
    kind,
    async sync(object, cluster, controller) {
      const { name, namespace, uid, generation, deletionTimestamp } = object.metadata;
      const label = `${kind} ${namespace}/${name}`;
      const task = `${uid} ${deletionTimestamp ? "deleting" : generation}`;
      const note = (event) => {
        if (!since.has(`${task} ${event}`)) controller.events.push(`${event} ${label}`);
        since.set(`${task} ${event}`, since.get(`${task} ${event}`) ?? Date.now());
        return since.get(`${task} ${event}`);
      };
      if (Date.now() - note(deletionTimestamp ? "deleting" : "seen") < DELAY_MS) return;
      if (deletionTimestamp || !since.has(`${task} ready`)) {
        for (const need of needs({ kind, ...object }))
          if (!(await cluster.get(...need))) return controller.faults.add(`${label} needs ${need[1]} ${need[2]}`);
      }

      const path = `/apis/${apiOf(kind)}/namespaces/${namespace}/${pluralOf(kind)}/${name}`;
      const patch = (body, part = "") => cluster.api("PATCH", path + part + AS_NIFIKOP, body);
      const reconcile = kind === "NifiCluster" ? reconcileCluster : reconcileContent;
      const finalizers = [`${pluralOf(kind)}.${GROUP}/finalizer`];
      if (!(await reconcile({ kind, object, cluster, patch, down }))) return;
      await patch({ metadata: { finalizers: deletionTimestamp ? [] : finalizers } });
      note(deletionTimestamp ? "released" : "ready");
    },
  }));
  return { rules, down };
}

async function reconcileCluster({ object, cluster, patch }) {
  const { metadata, spec, status = {} } = object;
  const { name, namespace } = metadata;
  const core = `/api/v1/namespaces/${namespace}`;
  // The Secret with the keystore's password outlives it.
  if (metadata.deletionTimestamp) return true;
  if (!status.state)
    return void (await patch({ status: { state: "ClusterInitialized", ...nodeStates(spec.nodes) } }, "/status"));
  if (spec.listenersConfig.sslSecrets && !(await hasCertificate(object, cluster))) return false;

  const pods = await podsOf(cluster, metadata);
  // The nodes' settings are in Secrets, which it compares too. One annotation stands for them here.
  const settings = JSON.stringify([spec.clusterImage, spec.pod, spec.nodeConfigGroups, spec.readOnlyConfig]);
  for (const pod of pods) await runPod(pod, cluster);
  for (const { id } of spec.nodes) {
    const pod = pods.find((one) => one.metadata.labels.nodeId === String(id));
    if (!pod) {
      const labels = { app: "nifi", nifi_cr: name, nodeId: String(id) };
      await cluster.api("POST", `${core}/pods`, {
        metadata: {
          generateName: `${name}-${id}-node`,
          labels,
          annotations: { settings },
          ownerReferences: ownerOf(object),
        },
        spec: { restartPolicy: "Never", containers: [{ name: "nifi", image: spec.clusterImage }] },
      });
    } else if (pod.metadata.annotations.settings !== settings) {
      await patch({ status: { state: "ClusterRollingUpgrading" } }, "/status");
      if (pods.every(isReady)) await cluster.api("DELETE", `${core}/pods/${pod.metadata.name}`);
      return false;
    }
    await patch({ status: nodeStates([{ id }], isReady(pod)) }, "/status");
  }
  for (const service of spec.externalServices) {
    const body = { metadata: { ...service.metadata, name: service.name, ownerReferences: ownerOf(object) } };
    if (!(await cluster.api("PATCH", `${core}/services/${service.name}`, body)))
      await cluster.api("POST", `${core}/services`, { ...body, spec: { ports: [{ port: 8443 }] } });
  }
  if (pods.length < spec.nodes.length || !pods.every(isReady)) return false;
  return patch({ status: { state: "ClusterRunning" } }, "/status");
}

function nodeStates(nodes, podIsReady = false) {
  const gracefulActionState = {
    actionState: `GracefulUpscale${podIsReady ? "Succeeded" : "Required"}`,
    errorMessage: "",
  };
  const state = { configurationState: "ConfigInSync", initClusterNode: true, podIsReady, gracefulActionState };
  return { nodesState: Object.fromEntries(nodes.map(({ id }) => [id, state])) };
}

/** It makes a Secret before the Certificate, and gets no further while one is there already. */
async function hasCertificate(object, cluster) {
  const { namespace } = object.metadata;
  const name = `${object.metadata.name}-controller`;
  const certificates = `/apis/cert-manager.io/v1/namespaces/${namespace}/certificates`;
  if (await cluster.api("GET", `${certificates}/${name}`)) return true;
  const secret = { metadata: { name }, stringData: { password: "keystore" } };
  if (!(await cluster.api("POST", `/api/v1/namespaces/${namespace}/secrets${AS_NIFIKOP}`, secret))) return false;
  const spec = { secretName: name, commonName: name, issuerRef: { name: "issuer" } };
  const metadata = { name, ownerReferences: ownerOf(object) };
  return cluster.api("POST", certificates, { apiVersion: "cert-manager.io/v1", kind: "Certificate", metadata, spec });
}

async function runPod(pod, cluster) {
  if (pod.status.containerStatuses) return;
  const { image } = pod.spec.containers[0];
  const ready = image !== WRONG_IMAGE;
  const waiting = { reason: "ImagePullBackOff", message: `Back-off pulling image "${image}"` };
  const status = {
    phase: ready ? "Running" : "Pending",
    conditions: [{ type: "Ready", status: ready ? "True" : "False" }],
    containerStatuses: [{ name: "nifi", image, ready, state: ready ? { running: {} } : { waiting } }],
  };
  await cluster.api("PATCH", `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}/status`, {
    status,
  });
}

async function reconcileContent({ kind, object, cluster, patch, down }) {
  const { metadata, spec } = object;
  const { name, namespace, uid, resourceVersion } = metadata;
  const nifi = await cluster.api(
    "GET",
    `/apis/${GROUP}/v1/namespaces/${namespace}/nificlusters/${spec.clusterRef.name}`,
  );
  if (!nifi) return Boolean(metadata.deletionTimestamp);
  if (down.has(spec.clusterRef.name) || !(await podsOf(cluster, nifi.metadata)).some(isReady)) return false;
  if (metadata.deletionTimestamp) return true;
  if (nifi.status.state !== "ClusterRunning") return false;

  if (spec.flowId === MISSING_FLOW) {
    await cluster.api("POST", `/api/v1/namespaces/${namespace}/events`, {
      metadata: { name: `${name}.${metadata.generation}` },
      involvedObject: { kind, namespace, name, uid },
      type: "Warning",
      reason: object.status ? "SynchronizingFailed" : "CreationFailed",
      message: `dataflow ${name}, flowId: ${spec.flowId}`,
      lastTimestamp: new Date().toISOString(),
    });
    return false;
  }
  const secrets = await Promise.all(
    (spec.secretRefs ?? []).map((ref) => cluster.get("v1", "Secret", `${namespace}/${ref.name}`)),
  );
  const latestSecretsResourceVersion = secrets.map(({ metadata: { name, resourceVersion } }) => ({
    name,
    namespace,
    resourceVersion,
  }));
  const status =
    kind === "NifiDataflow"
      ? { processGroupID: "group", state: "Created" }
      : { id: "id", version: 1, ...(secrets.length > 0 && { latestSecretsResourceVersion }) };
  const written = await patch({ metadata: { resourceVersion }, status }, "/status");
  if (!written || spec.syncMode === "never" || metadata.labels?.nifiCluster) return written;
  return patch({ metadata: { labels: { nifiCluster: `${spec.clusterRef.name}.${namespace}` } } });
}
