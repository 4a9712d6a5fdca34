import assert from "node:assert/strict";
import { testChart, valuesSeen } from "../support/chart";
import { useCluster } from "../support/cluster";
import { useController } from "../support/controller";
import { folderOf } from "../support/plan";
import { TestStack } from "../support/stack";
import { Cloud } from "../support/stand-ins/cloud";
import { KUPTAN as API, terraformOperator } from "../support/stand-ins/terraform-operator";
import { CRDS } from "../support/upstream";

const CRD = ["apiextensions.k8s.io/v1", "CustomResourceDefinition", "terraforms.run.terraform-operator.io"];
const DEPLOYMENT = ["apps/v1", "Deployment", "terraform-operator/terraform-operator"];
const MARKER = "marker-kuptan-52ce";

const common = { type: "terraform", engine: "terraform-operator", namespace: "infra", terraformVersion: "1.10.5" };
const network = {
  ...common,
  module: { source: "acme/vpc/aws", version: "5.8.1" },
  backend: { type: "kubernetes" },
  outputs: { vpc: "vpc_id" },
};

describe("runs on terraform-operator, through the real engine", function () {
  const cluster = useCluster(this);
  const cloud = new Cloud();
  cloud.outputs = () => ({ vpc: "vpc-é" });
  const needs = [DEPLOYMENT, ["rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "terraform-operator"]];
  const controller = useController(cluster, [
    terraformOperator(cloud, { needs: ({ namespace }) => (namespace === "infra" ? needs : []) }),
  ]);
  let stack, uids, crd;

  const waited = { wait: true, timeout: "90s" };
  const config = (changes = {}) => ({
    operators: { "terraform-operator": { method: "manifests" } },
    secrets: { aws: { from: { type: "existing" } }, db: { data: { password: MARKER } } },
    workloads: {
      network: {
        ...network,
        ...waited,
        workspace: "staging",
        providers: 'provider "aws" {}\n',
        variables: { name: "$(HOME)", azs: ["a", "b"], empty: "" },
        env: { AWS_ACCESS_KEY_ID: "${secrets.aws.id}" },
        retries: 2,
        deleteCompletedJobs: true,
      },
      database: {
        ...common,
        ...waited,
        module: { source: "git@github.com:acme/modules.git//postgres?ref=v2.1.0" },
        sshKey: "${secrets.aws.ssh}",
        backend: { hcl: 'backend "gcs" {\n  bucket = "state"\n}\n' },
        dependsOn: [{ name: "shared-dns", namespace: "platform" }],
        variables: { vpc_id: "${outputs.network.vpc}", password: "${secrets.db.password}" },
        variableFiles: [{ secret: "aws", key: "extra.tfvars", variables: ["size"] }],
        env: { VPC: "${outputs.network.vpc}" },
      },
      ...changes,
    },
  });
  const theirSecret = (stringData) =>
    cluster.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "aws", namespace: "infra" }, stringData });

  before(async () => {
    await cluster.installCrds(CRDS.kuptan);
    crd = await cluster.get(...CRD);
    stack = new TestStack(cluster, "kuptan").configure(config());
  });

  it("refuses a reference to a key that a Secret lacks, by line, and registers nothing (K8)", async () => {
    await theirSecret({ ids: "x", ssh: "key" });
    await stack.refused(
      /Pulumi\.kuptan\.yaml:\d+:\d+: workloads\.network\.env\.AWS_ACCESS_KEY_ID: Secret infra\/aws has no key "id"/,
      /workloads\.database\.variableFiles\[0\]: Secret infra\/aws has no key "extra.tfvars"/,
    );
    // Reading the stack's own state brings the engine's built-in provider.
    assert.deepEqual(
      (await stack.state()).map(({ type }) => type),
      ["pulumi:pulumi:Stack", "pulumi:providers:pulumi"],
    );
  });

  it("creates the operator and runs, with no field pruned and upstream's CRD untouched", async () => {
    await theirSecret({ id: `${MARKER}-theirs`, ssh: "key", "extra.tfvars": "size = 1" });
    assert.match((await stack.pulumi("preview")).output, /Terraform platform\/shared-dns is not in the cluster/);
    const spec = { terraformVersion: "1.10.5", module: network.module };
    await cluster.apply({
      apiVersion: API,
      kind: "Terraform",
      metadata: { name: "shared-dns", namespace: "platform" },
      spec,
    });
    await stack.up();
    uids = await stack.assertNothingPruned();
    assert.equal((await cluster.get(...CRD)).metadata.resourceVersion, crd.metadata.resourceVersion);
  });

  it("takes the JSON quotes off an output that it copies (K2)", async () => {
    assert.deepEqual(await cluster.secret("infra/database-inputs"), { "env.VPC": "vpc-é" });
  });

  it("changes nothing the second time", async () => {
    assert.deepEqual(await stack.up(), {});
  });

  it("reruns when a Secret that someone else keeps has changed (B5)", async () => {
    await theirSecret({ id: `${MARKER}-rotated`, ssh: "key", "extra.tfvars": "size = 1" });
    assert.deepEqual(await stack.up(), { update: 2 });
    assert.equal((await cluster.get(API, "Terraform", "infra/network")).metadata.generation, 2);
    await stack.assertHidden(MARKER, `${MARKER}-theirs`, `${MARKER}-rotated`);
  });

  it("edits in place, and announces a move of the state", async () => {
    await stack.pulumi("config", "set", "--path", "slipway:workloads.network.workspace", "other");
    assert.match((await stack.up()).output, /workloads\.network: its backend or workspace has changed/);
    assert.deepEqual(await stack.assertNothingPruned(), uids);
  });

  it("refuses to switch a run's engine in place (B2)", async () => {
    await cluster.installCrds(CRDS.tofu, ...CRDS.sources);
    const moved = { type: "terraform", namespace: "infra", module: { source: "oci://example.com/vpc:1" } };
    stack.configure({ operators: { "tofu-controller": { install: false } }, workloads: { network: moved } });
    await stack.refused(/workloads\.network\.engine: a run of this name is on terraform-operator/);
  });

  it("deletes the runs while their operator is still there", async () => {
    await stack.destroy();
    assert.deepEqual([...controller.faults], []);
    assert.equal(controller.events.filter((event) => event.startsWith("released")).length, 2);
    assert.deepEqual(await cluster.leftovers(), []);
    assert.ok(await cluster.secret("infra/aws"));
  });
});

describe("the ways to install terraform-operator", function () {
  const cluster = useCluster(this);
  const withOperator = (operator) => ({ operators: { "terraform-operator": operator }, workloads: { network } });
  let stack, second, uids;

  it("brings a CRD of its own with plain manifests, and keeps it up to date", async () => {
    stack = new TestStack(cluster, "owner").configure(withOperator({ method: "manifests" }));
    await stack.up();
    uids = await stack.assertNothingPruned();
    assert.deepEqual(await stack.up(), {});
  });

  it("tells a second stack to say `install: false`, whatever its method", async () => {
    const chart = await testChart({ name: "terraform-operator" });
    second = new TestStack(cluster, "second").configure({
      operators: { "terraform-operator": { install: true, chart, namespace: "other" } },
    });
    await second.refused(/operators\.terraform-operator: .*belongs to the stack test\.owner; set `install: false`/);
  });

  it("lends the operator and the namespace to that stack, whose destroy leaves the owner whole", async () => {
    const operators = { "terraform-operator": { install: false } };
    await second.configure({ operators, workloads: { borrowed: network } }).up();
    assert.ok(await cluster.get(API, "Terraform", "infra/borrowed"));
    await second.destroy();
    assert.equal(await cluster.get(API, "Terraform", "infra/borrowed"), undefined);
    assert.deepEqual(await stack.assertNothingPruned(), uids);
    assert.equal((await cluster.get("v1", "Namespace", "infra")).status.phase, "Active");
    assert.equal((await cluster.get(...CRD)).metadata.deletionTimestamp, undefined);
  });

  it("moves to kustomize in place, with the user's own patches", async () => {
    const patch = '[{"op":"add","path":"/spec/template/spec/priorityClassName","value":"high"}]';
    stack.configure(
      withOperator({ method: "kustomize", values: { patches: [{ target: { kind: "Deployment" }, patch }] } }),
    );
    assert.deepEqual(await stack.up(), { update: 1 });
    const { metadata, spec } = await cluster.get(...DEPLOYMENT);
    assert.equal(spec.template.spec.priorityClassName, "high");
    assert.equal(metadata.uid, uids["Deployment.apps/terraform-operator/terraform-operator"]);
    assert.equal(spec.selector.matchLabels["slipway/stack"], undefined);
  });

  it("takes nothing over through a kustomize base", async () => {
    const theirs = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "theirs", namespace: "terraform-operator" },
    };
    await cluster.apply(theirs);
    const chart = folderOf({ "kustomization.yaml": "resources: [theirs.json]", "theirs.json": JSON.stringify(theirs) });
    await stack
      .configure(withOperator({ method: "kustomize", chart }))
      .refused(/ConfigMap terraform-operator\/theirs is already there/);
  });

  it("refuses to move to Helm in one step, and allows it in two", async () => {
    const chart = await testChart({ name: "terraform-operator", crds: [CRDS.kuptan] });
    await stack.configure(withOperator({ chart })).refused(/run `up` with `install: false`, then make this change/);
    const { output } = await stack.configure(withOperator({ install: false })).up();
    assert.match(output, /install: this stack installed it, so `up` removes it/);
    await stack.configure({ ...withOperator({ chart }), mirror: { images: "mirror.example.com/hub" } }).up();

    assert.equal(await cluster.get(...DEPLOYMENT), undefined);
    assert.equal(
      (await valuesSeen(cluster, "terraform-operator/terraform-operator")).image.registry,
      "mirror.example.com/hub",
    );
    assert.match((await cluster.get(...CRD)).spec.versions[0].schema.openAPIV3Schema.description, /Terraform/);
    assert.equal(
      (await cluster.get(API, "Terraform", "infra/network")).metadata.uid,
      uids["Terraform.run.terraform-operator.io/infra/network"],
    );
  });

  it("leaves the chart's CRD alone when it goes back to plain manifests", async () => {
    const { metadata } = await cluster.get(...CRD);
    await stack.destroy();
    await stack.configure(withOperator({ method: "manifests" })).up();
    assert.equal((await cluster.get(...CRD)).metadata.generation, metadata.generation);
  });
});
