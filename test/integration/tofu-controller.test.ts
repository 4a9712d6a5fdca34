import assert from "node:assert/strict";
import { testChart, valuesSeen } from "../support/chart";
import { useCluster } from "../support/cluster";
import { useController } from "../support/controller";
import { SANDBOX, TestStack } from "../support/stack";
import { Cloud } from "../support/stand-ins/cloud";
import { fluxSources } from "../support/stand-ins/flux-sources";
import { TOFU as API, tofuController } from "../support/stand-ins/tofu-controller";
import { CRDS } from "../support/upstream";

const [MARKER, ROTATED, SSH_KEY] = ["marker-7f3a$${x}-first", "marker-91bc-second", "marker-ssh-private-key"];

describe("runs on tofu-controller, through the real engine", function () {
  const cluster = useCluster(this);
  const cloud = new Cloud();
  cloud.outputs = () => ({ vpc: "vpc-123", subnets: ["a", "b"] });
  const operators = ["tofu-controller", "flux"].map((name) => ["v1", "Secret", `flux-system/${name}-values-seen`]);
  const controller = useController(cluster, [...fluxSources(), tofuController(cloud, operators)]);
  const run = (name) => cluster.get(API, "Terraform", name);
  let stack, uids;

  before(async () => {
    stack = new TestStack(cluster, "tofu", { "common.tfvars": 'owner = "data"\n' });
    await cluster.apply({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "settings", namespace: "infra" },
      data: { region: "eu" },
    });
    const common = { type: "terraform", namespace: "infra", timeout: "90s" };
    stack.configure({
      cluster: { ...SANDBOX, wait: true },
      operators: {
        flux: { chart: await testChart({ name: "flux2", crds: CRDS.sources, crdSwitch: "installCRDs" }) },
        "tofu-controller": {
          chart: await testChart({ name: "tofu-controller", crds: [CRDS.tofu] }),
          podSubdomains: true,
        },
      },
      secrets: { db: { data: { generated: { generate: {} } } }, git: { data: { key: SSH_KEY } } },
      outputs: { vpc: "${outputs.network.vpc}", password: "${secrets.db.password}" },
      workloads: {
        network: {
          ...common,
          module: { source: "git@github.com:acme/modules.git//network?ref=v1.2.0", checkout: ["shared"] },
          sshKey: "${secrets.git.key}",
          backend: { type: "s3", bucket: "state", region: "main", endpoint: "https://minio.example.com" },
          providers: 'provider "aws" {\n  region = "eu"\n}\n',
          workspace: "staging",
          variables: {
            size: "small",
            ports: [443, 80],
            tags: { "a/b": "${x}" },
            empty: "",
            none: [],
            unset: null,
            ratio: 0.5,
            on: false,
          },
          variableFiles: ["common.tfvars"],
          env: { AWS_REGION: "${configMaps.settings.region}", PLAIN: "$(HOME)" },
          outputs: { vpc: { name: "vpc_id", sensitive: false }, subnets: { type: "list" } },
          identity: { awsRole: "arn:aws:iam::111122223333:role/network" },
          runner: {
            image: "example.com/runner:1",
            nodeSelector: { pool: "a" },
            resources: { limits: { memory: "1Gi" } },
          },
          retries: 2,
          interval: "1h",
          deleteCompletedJobs: false,
          drift: "ignore",
        },
        queue: {
          ...common,
          module: { source: "oci://ghcr.io/acme/queue:1.0.0" },
          backend: { type: "kubernetes" },
          variables: {
            vpc_id: "${outputs.network.vpc}",
            password: "${secrets.db.password}",
            url: "db://${secrets.db.password}@host",
          },
          variablesFrom: [{ configMap: "settings", keys: ["region"] }],
          approval: "manual",
          onDelete: "destroy",
        },
        dns: {
          ...common,
          namespace: "edge",
          module: { source: "git::https://example.com/dns.git?ref=main" },
          backend: { type: "gcs", bucket: "state" },
          variables: { subnets: "${outputs.network.subnets}" },
        },
      },
    });
    await stack.pulumi("config", "set", "--secret", "--path", "slipway:secrets.db.data.password", MARKER);
  });

  it("previews an empty cluster", async () => {
    const { output } = await stack.pulumi("preview", "--diff");
    assert.match(output, /slipway\/Terraform\/edge\/dns/);
    assert.match(output, /slipway\/CustomResourceDefinition\/terraforms.infra.contrib.fluxcd.io/);
    assert.equal(await cluster.get("v1", "Namespace", "edge"), undefined);
  });

  it("creates the operators and runs in one `up`, with no field pruned", async () => {
    assert.deepEqual(Object.keys(await stack.up()), ["create"]);
    uids = await stack.assertNothingPruned();

    assert.equal((await valuesSeen(cluster, "flux-system/tofu-controller")).allowCrossNamespaceRefs, true);
    assert.equal((await valuesSeen(cluster, "flux-system/flux")).installCRDs, false);
    assert.equal((await cluster.secret("infra/db")).password, MARKER);
    assert.equal((await cluster.secret("infra/network-ssh")).identity, `${SSH_KEY}\n`);
    assert.deepEqual(JSON.parse((await cluster.secret("infra/queue-inputs"))["variables.json"]), {
      url: `db://${MARKER}@host`,
    });
    assert.equal(await cluster.secret("edge/db"), undefined);
  });

  it("waits for a run before those that read it, and carries a list across namespaces (T3)", async () => {
    assert.ok(controller.events.includes("ready Terraform edge/dns"));
    assert.ok(
      controller.events.indexOf("ready Terraform infra/network") < controller.events.indexOf("seen Terraform edge/dns"),
    );
    assert.deepEqual(JSON.parse((await cluster.secret("edge/dns-inputs"))["variables.json"]), { subnets: ["a", "b"] });
  });

  it("gives the user's outputs, and keeps secret those that are", async () => {
    const { vpc, password, workloads } = await stack.outputs();
    assert.deepEqual([vpc, password], ["vpc-123", MARKER]);
    assert.deepEqual(workloads.queue, { namespace: "infra", secrets: ["db", "queue-inputs"] });
    const shown = JSON.parse((await stack.pulumi("stack", "output", "--json")).stdout);
    assert.deepEqual([shown.vpc, shown.password], ["vpc-123", "[secret]"]);
  });

  it("changes nothing the second time", async () => {
    assert.deepEqual(await stack.up(), {});
  });

  it("takes an edit by `config set --path`, and reruns what reads the run", async () => {
    await stack.pulumi("config", "set", "--path", "slipway:workloads.network.variables.size", "large");
    assert.deepEqual(await stack.up(), { update: 3 });
    assert.equal((await run("infra/network")).spec.vars.find(({ name }) => name === "size").value, "large");
  });

  it("updates a rotated secret in place, and reruns only its users (B5)", async () => {
    const generations = async () =>
      Promise.all(["infra/network", "infra/queue"].map(async (name) => (await run(name)).metadata.generation));
    const [network, queue] = await generations();
    const { generated } = await cluster.secret("infra/db");
    await stack.pulumi("config", "set", "--secret", "--path", "slipway:secrets.db.data.password", ROTATED);

    assert.deepEqual(await stack.up(), { update: 3 });
    assert.deepEqual(await cluster.secret("infra/db"), { generated, password: ROTATED });
    assert.deepEqual(await generations(), [network, queue + 1]);
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("shows no secret in state, in any output or in a custom resource", async () => {
    const { generated } = await cluster.secret("infra/db");
    stack.transcript += JSON.stringify([await cluster.list(API, "Terraform"), await cluster.list("v1", "ConfigMap")]);
    await stack.assertHidden("marker-7f3a", MARKER, ROTATED, SSH_KEY, generated);
  });

  it("stops a destroy before it deletes anything, while a run is protected", async () => {
    const { code, output } = await stack.try("destroy", "--yes", "--skip-preview");
    assert.notEqual(code, 0);
    assert.match(output, /holds-protected-data.*protected/s);
    assert.ok((await stack.state()).some(({ urn }) => urn.endsWith("/cluster-uid")));
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("takes the finalizer off a former dependency (T9)", async () => {
    assert.ok((await run("infra/network")).metadata.finalizers.includes("tf.dependency.of.dns"));
    await stack.pulumi("config", "rm", "--path", "slipway:workloads.dns.variables");
    await stack.pulumi("config", "set", "--path", "slipway:workloads.queue.protect", "false");
    await stack.up();
    assert.deepEqual((await run("infra/network")).metadata.finalizers, [
      "finalizers.tf.contrib.fluxcd.io",
      "tf.dependency.of.queue",
    ]);
  });

  it("destroys each run while all that it needs is there (T8), and leaves namespaces and CRDs", async () => {
    await stack.destroy();
    assert.deepEqual([...controller.faults], []);
    assert.equal(controller.events.filter((event) => event.startsWith("released")).length, 3);
    assert.deepEqual(await cluster.leftovers(), []);
    assert.equal(await valuesSeen(cluster, "flux-system/flux"), undefined);
    assert.ok(await cluster.get("v1", "ConfigMap", "infra/settings"));
    assert.ok(
      await cluster.get(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "gitrepositories.source.toolkit.fluxcd.io",
      ),
    );
  });
});
