import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "yaml";
import { testChart } from "../support/chart";
import { useCluster } from "../support/cluster";
import { ROOT, TestStack } from "../support/stack";

const MARKER = "marker-slack-7f3a";
const dist = (path) => JSON.stringify(join(ROOT, "dist", path));

// No cloud is at hand, so this type plans Forseti's objects with fixed values in place of Google's.
const PROGRAM = `
const { registerWorkload } = require(${dist("components")});
const { forseti } = require(${dist("components/workloads/forseti")});
const { planObjects } = require(${dist("components/workloads/forseti/kubernetes")});
const { serverConfig } = require(${dist("components/workloads/forseti/server-config")});
const { defineFunction, derive } = require(${dist("components/extension.js")});
const second = defineFunction("second", ([, value]) => value);

registerWorkload({
  ...forseti,
  name: "forseti-objects",
  plan(workload, context) {
    // Like a cloud's value, it is unknown in the first preview.
    const id = context.cloud("random:index/randomPassword:RandomPassword", "stand-in", { length: 8 }).get("id");
    const later = (value) => derive([id, value], second);
    const backing = {
      serverEmail: later("server@acme.iam.gserviceaccount.com"),
      clientEmail: later("client@acme.iam.gserviceaccount.com"),
      connectionName: later("acme:europe-west1:db"),
      serverBucket: later("server"),
      password: context.generate("database-password"),
      config: serverConfig(workload.spec, { server: later("server"), assets: later("assets") }),
      addresses: workload.spec.clientVm ? { server: later("10.0.0.2"), client: later("10.0.0.3") } : undefined,
    };
    return { summary: "objects", address: planObjects(workload, backing, context) };
  },
});
module.exports = require(${dist("stacks/program.js")});
`;

const deployment = (part, pod) => `apiVersion: apps/v1
kind: Deployment
metadata: { name: "{{ .Release.Name }}-${part}" }
spec:
  selector: { matchLabels: { component: forseti-${part} } }
  template:
    metadata: { labels: { component: forseti-${part} } }
    spec: { serviceAccountName: forseti-server, ${pod} }`;
const service = (part, port) => `apiVersion: v1
kind: Service
metadata: { name: "{{ .Release.Name }}-${part}" }
spec: { selector: { component: forseti-${part} }, ports: [{ port: ${port}, protocol: TCP }] }`;
const account = (part) => `apiVersion: v1
kind: ServiceAccount
metadata:
  name: forseti-${part}
  annotations: { iam.gke.io/gcp-service-account: "{{ .Values.${part}.workloadIdentity }}" }`;

/** With the faults of upstream's: an outdated CronJob, config in a ConfigMap, `latest`, and a stray validator. */
const TEMPLATES = [
  deployment(
    "server",
    `containers: [{ name: forseti-server, image: "{{ .Values.server.image }}:{{ .Values.server.imageTag }}", args: [--run_server] }],
      volumes: [{ name: conf, configMap: { name: "{{ .Release.Name }}-server-conf" } }]`,
  ),
  deployment("database", "containers: [{ name: cloudsql-proxy, image: proxy:latest, command: [/proxy] }]"),
  deployment("config-validator", "containers: [{ name: validator, image: validator }]"),
  service("server", 50051),
  service("database", 3306),
  account("server"),
  account("orchestrator"),
  "{ apiVersion: v1, kind: Secret, metadata: { name: database-secret }, data: { password: {{ .Values.database.password }} } }",
  '{ apiVersion: v1, kind: ConfigMap, metadata: { name: "{{ .Release.Name }}-server-conf" } }',
  `{{ if .Values.production }}
apiVersion: batch/v1beta1
kind: CronJob
metadata: { name: "{{ .Release.Name }}-orchestrator" }
spec:
  schedule: "{{ .Values.orchestrator.runFrequency }}"
  jobTemplate:
    spec:
      template:
        spec: { restartPolicy: Never, containers: [{ name: scan, image: "{{ .Values.orchestrator.image }}" }] }
{{ end }}`,
];

describe("Forseti's objects, through the real engine", function () {
  const cluster = useCluster(this);
  let stack, chart;

  const config = (settings = {}, hook = MARKER) => ({
    secrets: { slack: { data: { url: hook } } },
    workloads: {
      forseti: {
        type: "forseti-objects",
        organizationId: "123456789012",
        domain: "example.com",
        notify: { slackWebhook: "${secrets.slack.url}" },
        labels: { team: "security" },
        ...settings,
      },
    },
  });
  const client = { clientVm: true, vmImage: "ubuntu" };
  const helm = () => ({ ...client, method: "helm", chart, schedule: "5 4 * * *" });
  const server = () => cluster.get("apps/v1", "Deployment", "forseti/forseti-server");
  const revision = async () => (await server()).spec.template.metadata.annotations["slipway/revision"];

  async function assertServedToClientAlone() {
    const { metadata, spec } = await cluster.get("v1", "Service", "forseti/forseti-server");
    assert.deepEqual(
      [
        spec.type,
        metadata.annotations["networking.gke.io/load-balancer-type"],
        spec.loadBalancerIP,
        spec.loadBalancerSourceRanges,
      ],
      ["LoadBalancer", "Internal", "10.0.0.2", ["10.0.0.3/32"]],
    );
    const policy = await cluster.get("networking.k8s.io/v1", "NetworkPolicy", "forseti/forseti-server");
    assert.deepEqual(policy.spec.ingress[0].from.at(-1), { ipBlock: { cidr: "10.0.0.3/32" } });
  }

  before(async () => {
    chart = await testChart({ name: "forseti-security", files: { "templates/all.yaml": TEMPLATES.join("\n---\n") } });
    stack = new TestStack(cluster, "forseti", { "index.js": PROGRAM });
  });

  it("previews a chart before the cloud's values are known", async () => {
    const { output } = await stack.configure(config(helm())).pulumi("preview");
    assert.match(output, /kubernetes:batch\/v1:CronJob/);
  });

  it("refuses to take over another's object that a chart names", async () => {
    await cluster.apply({
      apiVersion: "v1",
      kind: "ServiceAccount",
      metadata: { name: "forseti-server", namespace: "forseti" },
    });
    await stack.refused(
      /workloads\.forseti: ServiceAccount forseti\/forseti-server is already there and is not Slipway's/,
    );
    assert.equal(await server(), undefined);
    await cluster.kubectl(["delete", "serviceaccount", "forseti-server", "--namespace", "forseti"]);
  });

  it("applies a chart with its CronJob and its other faults mended (traps 1 to 6)", async () => {
    await stack.up();
    const { metadata, spec } = await cluster.get("batch/v1", "CronJob", "forseti/forseti-orchestrator");
    assert.deepEqual(
      [spec.schedule, metadata.labels],
      ["5 4 * * *", { team: "security", "slipway/stack": "test.forseti" }],
    );
    const deployments = await cluster.list("apps/v1", "Deployment", "forseti");
    const [proxy, pod] = deployments.map((one) => one.spec.template.spec);
    assert.deepEqual(
      deployments.map((one) => one.metadata.name),
      ["forseti-database", "forseti-server"],
    );
    assert.deepEqual(
      [proxy.containers[0].command, proxy.containers[0].args.at(-1)],
      [undefined, "acme:europe-west1:db"],
    );
    assert.deepEqual(
      [pod.containers[0].command, pod.volumes[0].secret.secretName],
      [["forseti_server"], "forseti-server-conf"],
    );
    assert.equal(await cluster.get("v1", "ConfigMap", "forseti/forseti-server-conf"), undefined);
    assert.match((await cluster.secret("forseti/database-secret")).password, /^[A-Za-z0-9]{32}$/);
    await assertServedToClientAlone();
    assert.deepEqual(await stack.up(), {});
  });

  it("restarts the chart's server when a key in its config changes (trap 5)", async () => {
    const before = await revision();
    assert.deepEqual(await stack.configure(config(helm(), `${MARKER}-2`)).up(), { update: 2 });
    assert.notEqual(await revision(), before);
    const file = (await cluster.secret("forseti/forseti-server-conf"))["forseti_conf_server.yaml"];
    assert.equal(parse(file).notifier.resources[0].notifiers[1].configuration.webhook_url, `${MARKER}-2`);
  });

  it("moves to our own manifests in place", async () => {
    const [{ metadata }, before] = [await server(), await revision()];
    const changes = await stack.configure(config(client)).up();
    assert.deepEqual(
      [changes.create, changes.replace, (await server()).metadata.uid],
      [undefined, undefined, metadata.uid],
    );
    assert.notEqual(await revision(), before);
    await assertServedToClientAlone();
  });

  it("has no load balancer without a client VM, and pods that the restricted standard admits (trap 6)", async () => {
    await stack.configure(config()).up();
    assert.equal((await cluster.get("v1", "Service", "forseti/forseti-server")).spec.type, "ClusterIP");
    await cluster.kubectl(["label", "namespace", "forseti", "pod-security.kubernetes.io/enforce=restricted"]);
    const job = await cluster.get("batch/v1", "CronJob", "forseti/forseti-orchestrator");
    const owners = [job.spec.jobTemplate, ...(await cluster.list("apps/v1", "Deployment", "forseti"))];
    assert.equal(owners.length, 3);
    for (const { spec } of owners) {
      const pod = { metadata: { name: "trial" }, spec: spec.template.spec };
      assert.ok(await cluster.api("POST", "/api/v1/namespaces/forseti/pods?dryRun=All", pod));
    }
  });

  it("keeps the password and the webhook out of state and output", async () => {
    await stack.assertHidden(MARKER, (await cluster.secret("forseti/database-secret")).password);
  });

  it("leaves nothing behind", async () => {
    await stack.destroy();
    assert.deepEqual(await cluster.leftovers(), []);
  });
});
