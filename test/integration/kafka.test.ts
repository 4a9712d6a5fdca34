import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { parse } from "yaml";
import { testChart, valuesSeen } from "../support/chart";
import { useCluster } from "../support/cluster";
import { deployments, readyStatus, useController } from "../support/controller";
import { SANDBOX, TestStack } from "../support/stack";

const [API, RBAC] = ["kafka.strimzi.io/v1", "rbac.authorization.k8s.io/v1"];
const CRD = ["apiextensions.k8s.io/v1", "CustomResourceDefinition", "kafkatopics.kafka.strimzi.io"];
const BROKERS = "b-1.example.com:9096,b-2.example.com:9096";
const [MARKER, ROTATED, CLIENT_KEY] = ['marker-5be1"first', "marker-0c77-second", "marker-client-key"];
const PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const ALB = {
  scheme: "internet-facing",
  certificateArn: "arn:aws:acm:eu-central-1:111122223333:certificate/0",
  subnets: ["subnet-b", "subnet-a"],
  group: "tools",
  order: 10,
  successCodes: 200,
  idleTimeout: "5m",
};

describe("Kafka topics and AKHQ, through the real engine", function () {
  const cluster = useCluster(this);
  const controller = useController(cluster, [
    deployments,
    {
      apiVersion: API,
      kind: "KafkaTopic",
      finalizer: "strimzi.io/topic-operator",
      needs: () => [
        ["apps/v1", "Deployment", "streaming/events"],
        [RBAC, "Role", "streaming/events-topic-operator"],
        [RBAC, "RoleBinding", "streaming/events-topic-operator"],
        ["v1", "ServiceAccount", "streaming/events-topic-operator"],
        ["v1", "Secret", "streaming/events-topic-operator"],
        ["v1", "Secret", "streaming/msk"],
      ],
      reconcile: (topic) => ({ ...readyStatus(topic), topicName: topic.spec.topicName }),
    },
    {
      apiVersion: "run.terraform-operator.io/v1alpha1",
      kind: "Terraform",
      async reconcile({ metadata: { name, namespace, generation } }) {
        const metadata = { name: `${name}-outputs`, namespace };
        await cluster.apply({ apiVersion: "v1", kind: "Secret", metadata, stringData: { brokers: `"${BROKERS}"` } });
        return { currentRunId: "a", observedGeneration: generation, runStatus: "Completed" };
      },
    },
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      needs: () => [["v1", "Service", "akhq/console"]],
      reconcile: () => ({ loadBalancer: { ingress: [{ hostname: "lb.example.com" }] } }),
    },
  ]);
  const operatorPod = async () => (await cluster.get("apps/v1", "Deployment", "streaming/events")).spec.template;
  const sealed = async () => parse((await cluster.secret("akhq/console-configuration"))["application-secrets.yml"]);
  const revisions = async () =>
    [(await operatorPod()).metadata.annotations, (await valuesSeen(cluster, "akhq/console")).podAnnotations].map(
      (annotations) => annotations["slipway/revision"],
    );
  let stack, charts, uids;

  const config = ({ password = MARKER, orders = {}, protect = undefined } = {}) => ({
    cluster: { ...SANDBOX, wait: true },
    operators: { "terraform-operator": { method: "manifests" } },
    namespaces: { streaming: { podSecurity: "restricted" } },
    secrets: { msk: { data: { username: "app", password, key: CLIENT_KEY } } },
    workloads: {
      run: {
        type: "terraform",
        engine: "terraform-operator",
        namespace: "infra",
        terraformVersion: "1.5.7",
        module: { source: "acme/msk/aws", version: "1.0.0" },
        backend: { type: "kubernetes" },
        outputs: { brokers: { sensitive: false } },
      },
      events: {
        type: "kafka",
        namespace: "streaming",
        protect,
        bootstrapServers: "${outputs.run.brokers}",
        tls: { ca: PEM, certificate: PEM, key: "${secrets.msk.key}" },
        sasl: { mechanism: "scram-sha-512", username: "${secrets.msk.username}", password: "${secrets.msk.password}" },
        topics: {
          orders: { partitions: 12, replicas: 3, config: { "retention.bytes": 107374182400 }, ...orders },
          "Legacy_Orders.v1": {},
          kept: { managed: false },
        },
      },
      console: {
        type: "akhq",
        namespace: "akhq",
        clusters: ["events"],
        chart: charts.akhq,
        ingress: { host: "akhq.example.com", tls: true, externalDns: { ttl: "2m" }, alb: ALB },
      },
      app: { type: "helm", namespace: "shop", chart: charts.app, values: { brokers: "${outputs.run.brokers}" } },
      settings: {
        type: "manifests",
        namespace: "shop",
        yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {brokers: "${outputs.run.brokers}"}}',
      },
    },
  });

  before(async () => {
    // Without a selector or pods, an ExternalName Service is the one kind that counts as ready.
    const service = `{apiVersion: v1, kind: Service, metadata: {name: "{{ .Values.fullnameOverride }}"}, spec: {type: ExternalName, externalName: example.com}}`;
    charts = {
      akhq: await testChart({ name: "akhq", files: { "templates/service.yaml": `---\n${service}\n` } }),
      app: await testChart({ name: "app" }),
    };
    stack = new TestStack(cluster, "kafka");
    await cluster.installCrds("strimzi/crds/04-Crd-kafkatopic.yaml");
  });

  it("creates all in one `up`, with no field pruned by upstream's CRD, which it leaves alone (trap 2)", async () => {
    const { generation } = (await cluster.get(...CRD)).metadata;
    assert.deepEqual(Object.keys(await stack.configure(config()).up()), ["create"]);
    uids = await stack.assertNothingPruned();
    assert.equal((await cluster.get(...CRD)).metadata.generation, generation);
  });

  it("waits for the run, the operator and the topics in turn", () => {
    const order = [
      "ready Terraform infra/run",
      "seen Deployment streaming/events",
      "ready Deployment streaming/events",
      "seen KafkaTopic streaming/orders",
      "ready KafkaTopic streaming/orders",
      "ready Ingress akhq/console",
    ];
    assert.deepEqual(
      controller.events.filter((event) => order.includes(event)),
      order,
    );
  });

  it("has the API server take an Ingress with a load balancer's options, numbers as text", async () => {
    const { metadata, spec } = await cluster.get("networking.k8s.io/v1", "Ingress", "akhq/console");
    const option = (name) => metadata.annotations[`alb.ingress.kubernetes.io/${name}`];
    assert.equal(spec.ingressClassName, "alb");
    assert.deepEqual(
      ["scheme", "certificate-arn", "subnets", "group.order", "success-codes", "ssl-redirect"].map(option),
      [ALB.scheme, ALB.certificateArn, "subnet-a,subnet-b", "10", "200", "443"],
    );
  });

  it("brings a run's output to the operator, the console, a chart and manifests", async () => {
    const { env } = (await operatorPod()).spec.containers[0];
    assert.equal(env.find(({ name }) => name === "STRIMZI_KAFKA_BOOTSTRAP_SERVERS").value, BROKERS);
    assert.equal((await sealed()).akhq.connections.events.properties["bootstrap.servers"], BROKERS);
    assert.equal((await valuesSeen(cluster, "shop/app")).brokers, BROKERS);
    assert.equal((await cluster.get("v1", "ConfigMap", "shop/settings")).data.brokers, BROKERS);
  });

  it("gives the operator a pod that the restricted standard admits, and only the access that it needs", async () => {
    const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "trial" }, spec: (await operatorPod()).spec };
    assert.ok(await cluster.api("POST", "/api/v1/namespaces/streaming/pods?dryRun=All", pod));
    const may = async (resourceAttributes) => {
      const user = "system:serviceaccount:streaming:events-topic-operator";
      const spec = { user, resourceAttributes: { namespace: "streaming", ...resourceAttributes } };
      return (await cluster.api("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed;
    };
    assert.ok(await may({ verb: "update", group: "kafka.strimzi.io", resource: "kafkatopics", subresource: "status" }));
    assert.ok(await may({ verb: "get", resource: "secrets", name: "events-topic-operator" }));
    assert.ok(!(await may({ verb: "get", resource: "secrets", name: "msk" })));
  });

  it("gives the console its credentials and a login that fits the generated password (traps 11 and 15)", async () => {
    const { akhq } = await sealed();
    const { username, password } = await cluster.secret("akhq/console-login");
    assert.match(
      akhq.connections.events.properties["sasl.jaas.config"],
      /username="app" password="marker-5be1\\"first";$/,
    );
    assert.deepEqual(akhq.security["basic-auth"], [
      { username, password: createHash("sha256").update(password).digest("hex"), groups: ["admin"] },
    ]);
  });

  it("changes nothing the second time", async () => {
    assert.deepEqual(await stack.up(), {});
  });

  it("refuses fewer partitions before anything changes (trap 7)", async () => {
    await stack
      .configure(config({ password: ROTATED, orders: { partitions: 6 } }))
      .refused(/topics\.orders: has 12 partitions/);
    assert.equal((await cluster.secret("streaming/msk")).password, MARKER);
  });

  it("stops a destroy before it deletes any object (trap 3)", async () => {
    const { code, output } = await stack.configure(config()).try("destroy", "--yes", "--skip-preview");
    assert.notEqual(code, 0);
    assert.match(output, /protected/);
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("edits a topic in place, and restarts both programs for a new password (trap 14)", async () => {
    const before = await revisions();
    const changes = await stack
      .configure(config({ password: ROTATED, orders: { partitions: 24 }, protect: false }))
      .up();
    assert.deepEqual([changes.replace, changes.delete], [undefined, undefined]);
    assert.deepEqual(await stack.assertNothingPruned(), uids);
    assert.equal((await cluster.get(API, "KafkaTopic", "streaming/orders")).status.observedGeneration, 2);
    (await revisions()).forEach((revision, index) => assert.notEqual(revision, before[index]));
  });

  it("shows no secret in state, output, Helm values or any open object", async () => {
    const { akhq, micronaut } = await sealed();
    const open = await cluster.kubectl(["get", "deployments,kafkatopics,configmaps,ingresses", "-A", "-o", "json"]);
    stack.transcript += open + JSON.stringify(await valuesSeen(cluster, "akhq/console"));
    await stack.assertHidden(
      "marker-5be1",
      MARKER,
      ROTATED,
      CLIENT_KEY,
      (await cluster.secret("akhq/console-login")).password,
      akhq.security["basic-auth"][0].password,
      micronaut.security.token.jwt.signatures.secret.generator.secret,
    );
  });

  it("refuses another stack's operator in the namespace (trap 5)", async () => {
    const logs = { type: "kafka", namespace: "streaming", bootstrapServers: "logs:9092", topics: { logs: {} } };
    await new TestStack(cluster, "rival")
      .configure({ workloads: { logs } })
      .refused(/logs\.namespace: has the topic operator of Deployment events/);
  });

  it("deletes each topic while its operator, RBAC and Secrets are there (trap 4), and leaves the CRD", async () => {
    await stack.destroy();
    assert.deepEqual([...controller.faults], []);
    assert.equal(controller.events.filter((event) => event.startsWith("released KafkaTopic")).length, 3);
    assert.deepEqual(await cluster.leftovers(), []);
    assert.equal(await valuesSeen(cluster, "akhq/console"), undefined);
    assert.ok(await cluster.get(...CRD));
  });
});

describe("Slipway's own KafkaTopic CRD, through the real engine", function () {
  const cluster = useCluster(this);
  const config = (version) => ({
    operators: { strimzi: { version } },
    workloads: {
      events: { type: "kafka", bootstrapServers: "kafka:9092", protect: false, topics: { orders: { partitions: 3 } } },
    },
  });
  let stack, uids;
  before(() => void (stack = new TestStack(cluster, "early")));

  it("serves v1beta2 before 1.0, to two stacks at once (trap 2)", async () => {
    await stack.configure(config("0.45.0")).up();
    uids = await stack.assertNothingPruned();
    const logs = { type: "kafka", bootstrapServers: "logs:9092", protect: false, topics: { logs: {} } };
    const second = new TestStack(cluster, "second").configure({ ...config("0.51.0"), workloads: { logs } });
    await second.up();
    await second.destroy();
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("refuses 1.0 until the stored topics are migrated, and then keeps them (trap 1)", async () => {
    await stack.configure(config("1.2.0")).refused(/operators\.strimzi\.version: .*stored topics as v1beta2/);
    const path = `/apis/${CRD[0]}/customresourcedefinitions/${CRD[2]}`;
    const versions = (await cluster.get(...CRD)).spec.versions.map((one) => ({ ...one, storage: one.name === "v1" }));
    await cluster.api("PATCH", path, { spec: { versions } });
    await cluster.api("PATCH", `${path}/status`, { status: { storedVersions: ["v1"] } });
    await stack.up();
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });
});
