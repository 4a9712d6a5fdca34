import assert from "node:assert/strict";
import { testChart, valuesSeen } from "../support/chart";
import { useCluster } from "../support/cluster";
import { useController } from "../support/controller";
import { SANDBOX, TestStack } from "../support/stack";
import { apiOf, MISSING_FLOW, NIFI_KINDS as KINDS, nifikop, pluralOf, WRONG_IMAGE } from "../support/stand-ins/nifikop";

const GROUP = "nifi.konpyutaika.com";
const API = `${GROUP}/v1`;
const [CLIENT, ROTATED, PASSWORD, TOKEN] = [
  "marker-client-a1",
  "marker-b2\\\nx=é",
  "marker-warehouse-c3",
  "marker-token-d4",
];
const WAITING = { ...SANDBOX, wait: true };

/** Like the published chart, it fails for a namespace that is not there. */
const GRANTS = `{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: nifikop, namespace: {{ . }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: nifikop }
{{- end }}
`;

function needs({ kind, metadata: { namespace, deletionTimestamp }, spec }) {
  const all = (kind, ...refs) =>
    refs
      .flat()
      .filter(Boolean)
      .map(({ name }) => [kind === "Secret" ? "v1" : apiOf(kind), kind, `${namespace}/${name}`]);
  const operator = [
    ["v1", "Secret", "nifikop/nifikop-values-seen"],
    ["v1", "Secret", "cert-manager/cert-manager-values-seen"],
    ["rbac.authorization.k8s.io/v1", "RoleBinding", `${namespace}/nifikop`],
  ];
  if (deletionTimestamp && kind.startsWith("NifiUser")) return operator;
  return [
    ...operator,
    ...all(
      "Secret",
      spec.readOnlyConfig?.nifiProperties.overrideSecretConfig,
      spec.singleUserConfiguration?.secretRef,
      spec.secretRefs,
      spec.githubConfig?.personalAccessTokenSecretRef,
      spec.gitlabConfig?.accessTokenSecretRef,
    ),
    ...all("NifiCluster", spec.clusterRef),
    ...all("NifiUser", spec.usersRef),
    ...all("NifiRegistryClient", spec.registryClientRef),
    ...all("NifiParameterContext", spec.parameterContextRef, spec.inheritedParameterContexts),
  ];
}

describe("NiFi, through the real engine", function () {
  const cluster = useCluster(this);
  const { rules, down } = nifikop(needs);
  const controller = useController(cluster, rules);
  const nifi = (name) => cluster.get(API, "NifiCluster", name);
  const assertInOrder = (...events) =>
    assert.deepEqual([...new Set(controller.events.filter((event) => events.includes(event)))], events);
  let stack, borrower, config, uids;

  before(async () => {
    stack = new TestStack(cluster, "data");
    borrower = new TestStack(cluster, "team");
    await cluster.apply({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "git", namespace: "edge" },
      stringData: { token: TOKEN },
    });
    const certManagerCrds = ["certificates", "issuers", "clusterissuers"].map(
      (plural) => `cert-manager/crds/cert-manager.io_${plural}.yaml`,
    );
    const crds = KINDS.map((kind) => `nifikop/crds/${GROUP}_${pluralOf(kind)}.yaml`);
    const git = { repository: "acme/flows", branch: "live", path: "nifi", token: "${secrets.git.token}" };
    config = {
      cluster: WAITING,
      operators: {
        "cert-manager": {
          chart: await testChart({ name: "cert-manager", crds: certManagerCrds, crdSwitch: "crds.enabled" }),
        },
        nifikop: {
          chart: await testChart({ name: "nifikop", crds, files: { "templates/grants.yaml": GRANTS } }),
          watchNamespaces: ["team"],
        },
      },
      secrets: {
        oidc: { data: { client: CLIENT } },
        warehouse: { data: { password: PASSWORD } },
        git: { from: { type: "existing" } },
      },
      workloads: {
        ingest: {
          type: "nifi",
          namespace: "data",
          version: "1.28.1",
          nodes: 3,
          zookeeper: "zookeeper.data:2181",
          storage: { size: "50Gi", className: "fast" },
          metrics: true,
          timeout: "90s",
          ingress: { host: "nifi.example.com", className: "nginx", tls: true, wait: false },
          login: {
            type: "oidc",
            discoveryUrl: "https://login.example.com/.well-known/openid-configuration",
            clientId: "nifi",
            clientSecret: "${secrets.oidc.client}",
            admins: ["admin@example.com"],
            readers: ["audit@example.com"],
          },
          users: { ann: { identity: "ann@example.com", policies: [{ resource: "/flow", action: "read" }] } },
          groups: {
            ops: { members: ["ann"], policies: [{ resource: "/", action: "write", component: "processors/1" }] },
          },
          registries: { main: { url: "http://nifi-registry.data:18080" } },
          parameterContexts: { common: {} },
          flows: {
            orders: {
              registry: "main",
              bucketId: "bucket",
              flowId: "flow",
              version: 3,
              parameterContext: "common",
              parameters: { batchSize: 500, password: "${secrets.warehouse.password}" },
            },
          },
        },
        edge: {
          type: "nifi",
          version: "2.6.0",
          timeout: "90s",
          registries: {
            hub: { type: "github", url: "https://github.example.com/api/v3", ...git },
            lab: { type: "gitlab", url: "https://gitlab.example.com", ...git },
          },
          flows: {
            sensors: { registry: "hub", bucketId: "default", flowId: "sensors", version: "9fceb02", sync: "never" },
          },
        },
      },
    };
    stack.configure(config);
  });

  it("creates both operators, NiFi 1 and NiFi 2 in one `up`, with no field pruned (trap 4)", async () => {
    assert.deepEqual(Object.keys(await stack.up()), ["create"]);
    uids = await stack.assertNothingPruned();
    assert.deepEqual((await valuesSeen(cluster, "nifikop/nifikop")).namespaces, ["data", "edge", "nifikop", "team"]);
    assert.deepEqual(await cluster.secret("data/ingest-orders-parameters"), { password: PASSWORD });
    assert.match((await cluster.secret("edge/edge-login")).password, /^[A-Za-z0-9]{32}$/);
    const { "nifi.properties": file, "sensitive-key": key } = await cluster.secret("data/ingest-properties");
    assert.ok(file.includes(`.oidc.client.secret=${CLIENT}\n`) && file.includes(`nifi.sensitive.props.key=${key}\n`));
  });

  it("waits for each kind before what needs it", () => {
    const steps = [
      "Cluster data/ingest",
      "User data/ingest-user-ann",
      "UserGroup data/ingest-ops",
      "RegistryClient data/ingest-main",
      "ParameterContext data/ingest-orders",
      "Dataflow data/ingest-orders",
    ];
    assertInOrder(...steps.flatMap((step) => [`seen Nifi${step}`, `ready Nifi${step}`]));
  });

  it("has a cluster deleted in the background, so that its claims can be let go (trap 5)", async () => {
    const { annotations } = (await nifi("data/ingest")).metadata;
    assert.equal(annotations["pulumi.com/deletionPropagationPolicy"], "background");
  });

  it("changes nothing the second time", async () => {
    assert.deepEqual(await stack.up(), {});
  });

  it("takes edits in place, keeps the key, and restarts only the NiFi whose secret changed (traps 6 and 8)", async () => {
    const read = async () => ({
      key: (await cluster.secret("data/ingest-properties"))["sensitive-key"],
      edge: (await nifi("edge/edge")).metadata.generation,
      revision: (await nifi("data/ingest")).spec.pod.annotations["slipway/revision"],
    });
    const { revision, ...kept } = await read();
    const { ingest } = config.workloads;
    config.secrets.oidc.data.client = ROTATED;
    Object.assign(ingest, {
      version: "2.6.0",
      metrics: false,
      nodes: 4,
      storage: { ...ingest.storage, size: "100Gi" },
    });
    ingest.flows.orders.version = 4;

    const changes = await stack.configure(config).up();
    assert.deepEqual(changes, { update: 3 });
    const images = (await cluster.list("v1", "Pod", "data")).map(({ spec }) => spec.containers[0].image);
    assert.deepEqual(images, Array(4).fill("apache/nifi:2.6.0"));
    const readied = controller.events.filter((event) => event === "ready NifiDataflow data/ingest-orders");
    assert.equal(readied.length, 2, "`up` ended before NiFi had the flow's new version");
    assert.match(changes.output, /storage.size: reaches only new nodes/);
    const { revision: next, ...after } = await read();
    assert.deepEqual(after, kept);
    assert.notEqual(next, revision);
    const file = (await cluster.secret("data/ingest-properties"))["nifi.properties"];
    assert.ok(file.includes(".client.secret=marker-b2\\\\\\u000ax=\\u00e9\n"));
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("tells another stack what is not watched, and not to install cert-manager again", async () => {
    const { "cert-manager": certManager } = config.operators;
    borrower.configure({
      cluster: WAITING,
      operators: { nifikop: { install: false }, "cert-manager": certManager },
      workloads: {
        root: { type: "issuer", ca: {} },
        lost: { type: "nifi", version: "2.6.0", tls: { issuer: "root" } },
      },
    });
    await borrower.refused(
      /lost.namespace: .*NiFiKop does not watch lost, so add it to `operators.nifikop.watchNamespaces`/,
      /operators.cert-manager: .*belongs to the stack test.data; set `install: false`/,
    );
    assert.equal(await cluster.get("v1", "Namespace", "lost"), undefined);
  });

  const team = (settings = {}) =>
    borrower.configure({
      cluster: WAITING,
      operators: { nifikop: { install: false } },
      workloads: { team: { type: "nifi", version: "2.6.0", protect: false, timeout: "90s", ...settings } },
    });

  it("fails for a wrong image, and comes up once that is corrected, for another stack in a watched namespace", async () => {
    await team({ image: WRONG_IMAGE }).refused(/ImagePullBackOff/);
    assert.match((await team().up()).output, /Deleted Pod team\/team-0-node\w+, which has never started/);
    assert.equal((await nifi("team/team")).status.state, "ClusterRunning");
  });

  it("comes up again after it was removed, and fails for a flow that NiFi cannot import, as `status` does", async () => {
    await borrower.destroy();
    assert.ok(await cluster.secret("team/team-controller"));
    const flows = { lost: { registry: "main", bucketId: "bucket", flowId: MISSING_FLOW, version: 1 } };
    await team({ registries: { main: { url: "http://registry:18080" } }, flows }).refused(
      /CreationFailed: .*team-lost/,
    );
    assert.equal((await nifi("team/team")).status.state, "ClusterRunning");
    const { state, cause } = (await borrower.status()).team;
    assert.equal(state, "failed");
    assert.match(cause, /CreationFailed/);
  });

  it("refuses what a running NiFi cannot follow, before anything changes", async () => {
    const edited = structuredClone(config);
    Object.assign(edited.workloads.ingest, { zookeeperPath: "/moved", sensitiveKey: "${secrets.warehouse.password}" });
    Object.assign(edited.workloads.ingest, { version: "1.28.1", storage: { size: "100Gi", content: "99Gi" } });
    edited.operators.nifikop.watchNamespaces = [];
    delete edited.workloads.edge;
    const { generation } = (await nifi("data/ingest")).metadata;
    await stack
      .configure(edited)
      .refused(
        /ingest.sensitiveKey: is not the key that the flow is encrypted with/,
        /ingest.zookeeperPath: moves the cluster's state/,
        /ingest.version: is NiFi 1/,
        /ingest.storage.content: is smaller than before/,
        /watchNamespaces: would stop serving team while NifiCluster team\/team is there/,
        /watchNamespaces: would stop serving edge while NifiCluster edge\/edge is there/,
      );
    assert.equal((await nifi("data/ingest")).metadata.generation, generation);
    stack.configure(config);
  });

  it("shows no secret in state, in any output or in a custom resource", async () => {
    const { password } = await cluster.secret("edge/edge-login");
    const secrets = await Promise.all(["data/ingest", "edge/edge"].map((name) => cluster.secret(`${name}-properties`)));
    for (const kind of KINDS) stack.transcript += JSON.stringify(await cluster.list(apiOf(kind), kind));
    await stack.assertHidden(CLIENT, "marker-b2", PASSWORD, TOKEN, password, ...secrets.flatMap(Object.values));
  });

  it("stops a destroy before it deletes anything, while a NiFi is protected", async () => {
    const { code, output } = await stack.try("destroy", "--yes", "--skip-preview");
    assert.notEqual(code, 0);
    assert.match(output, /protected/);
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("destroys from flows to operators, each while all that it needs is there, though a NiFi with users is down", async () => {
    await borrower.destroy();
    const earlier = controller.events.length;
    for (const workload of Object.values(config.workloads)) workload.protect = false;
    config.operators.nifikop.watchNamespaces = [];
    await stack.configure(config).up();
    assert.deepEqual((await valuesSeen(cluster, "nifikop/nifikop")).namespaces, ["data", "edge", "nifikop"]);
    // It stops answering once its flows are gone.
    const stopAnswering = setInterval(() => {
      const gone = (name) => controller.events.includes(`released Nifi${name}`);
      if (gone("ParameterContext data/ingest-common") && gone("RegistryClient data/ingest-main")) down.add("ingest");
    }, 50);
    await stack.destroy().finally(() => clearInterval(stopAnswering));
    assert.ok(down.has("ingest"));

    assert.deepEqual([...controller.faults], []);
    const steps = [
      "Dataflow data/ingest-orders",
      "ParameterContext data/ingest-common",
      "Cluster data/ingest",
      "UserGroup data/ingest-ops",
    ];
    assertInOrder(...steps.flatMap((step) => [`deleting Nifi${step}`, `released Nifi${step}`]));
    assert.equal(controller.events.slice(earlier).filter((event) => event.startsWith("released")).length, 11);
    assert.deepEqual(await cluster.leftovers(), []);
    assert.equal(await valuesSeen(cluster, "nifikop/nifikop"), undefined);
    assert.ok(await cluster.secret("edge/git"));
  });
});
