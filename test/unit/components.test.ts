import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import {
  Cluster,
  ConfigError,
  HelmChart,
  Manifests,
  Operator,
  Platform,
  registerOperator,
  registerWorkload,
  Secret,
  TerraformRun,
  workloadSchema,
} from "../../components";
import { catalog } from "../../components/catalog";
import { isSecretValue, revealed, underMocks, valueOf } from "../support/mocks";
import { assertRefused, CLUSTER } from "../support/plan";

const source = { source: "git::https://example.com/modules.git//vpc?ref=v1.0.0" };
const run = { type: "terraform", namespace: "infra", module: source, backend: { type: "kubernetes" } };
const platform = (config) => underMocks(() => new Platform("data", { cluster: CLUSTER, ...config }));
const decoded = (secret) =>
  Object.fromEntries(
    Object.entries(revealed(secret.inputs.data)).map(([key, value]) => [key, Buffer.from(value, "base64").toString()]),
  );

describe("Platform, under mocks", () => {
  const config = {
    secrets: { db: { data: { user: "marker-user", password: { generate: {} } } } },
    workloads: { network: { ...run, onDelete: "destroy", variables: { password: "${secrets.db.password}" } } },
  };

  it("names each resource by platform, kind, namespace and name", async () => {
    const resources = await platform(config);
    assert.deepEqual(
      resources
        .map(({ type, name }) => `${type} ${name}`)
        .sort()
        .join("\n"),
      [
        "kubernetes:core/v1:Namespace data/Namespace/flux-system",
        "kubernetes:core/v1:Namespace data/Namespace/infra",
        "kubernetes:core/v1:Secret data/Secret/infra/db",
        "kubernetes:core/v1:ServiceAccount data/ServiceAccount/infra/tf-runner-08c9426a",
        "kubernetes:helm.sh/v3:Release data/Release/flux-system/flux",
        "kubernetes:helm.sh/v3:Release data/Release/flux-system/tofu-controller",
        "kubernetes:infra.contrib.fluxcd.io/v1alpha2:Terraform data/Terraform/infra/network",
        "kubernetes:rbac.authorization.k8s.io/v1:ClusterRole data/ClusterRole/slipway-operator-flux",
        "kubernetes:rbac.authorization.k8s.io/v1:ClusterRole data/ClusterRole/slipway-operator-tofu-controller",
        "kubernetes:rbac.authorization.k8s.io/v1:RoleBinding data/RoleBinding/infra/tf-runner-08c9426a",
        "kubernetes:source.toolkit.fluxcd.io/v1:GitRepository data/GitRepository/infra/network",
        "kubernetes:source.toolkit.fluxcd.io/v1:GitRepository data/GitRepository/infra/network-0dc4e308",
        "pulumi:index:Stash data/cluster-uid",
        "pulumi:index:Stash data/holds-protected-data",
        "pulumi:index:Stash data/stack-id",
        "pulumi:providers:kubernetes data",
        "random:index/randomPassword:RandomPassword data/RandomPassword/db/password",
        "random:index/randomPassword:RandomPassword data/revision-key",
        "slipway:index:Cluster data",
        "slipway:index:Operator data/operator/flux",
        "slipway:index:Operator data/operator/tofu-controller",
        "slipway:index:Platform data",
        "slipway:index:Secret data/secret/db",
        "slipway:index:TerraformRun data/terraform/infra/network",
      ].join("\n"),
    );
  });

  it("has the provider upsert, keep its identity and update Secrets in place", async () => {
    const [{ inputs }] = (await platform(config)).ofType("pulumi:providers:kubernetes");
    const {
      upsertExistingObjects,
      clusterIdentifier,
      enableSecretMutable,
      enableConfigMapMutable,
      context,
      kubeconfig,
    } = inputs;
    assert.deepEqual(
      [upsertExistingObjects, enableSecretMutable, enableConfigMapMutable, clusterIdentifier, context, kubeconfig],
      ["true", "true", "true", "existing", "test", ""],
    );
  });

  it("uses the pod's own account with `inCluster`, never a kubeconfig that happens to be there", async () => {
    const [{ inputs }] = (await platform({ cluster: { type: "existing", inCluster: true } })).ofType(
      "pulumi:providers:kubernetes",
    );
    assert.equal(JSON.parse(inputs.kubeconfig).clusters[0].cluster.server, "https://kubernetes.default.svc");
  });

  it("saves no arguments with a component, and marks secret data (Pulumi traps 2 and 3)", async () => {
    const resources = await platform(config);
    for (const { inputs } of resources.filter(({ type }) => type.startsWith("slipway:"))) assert.deepEqual(inputs, {});
    const secret = resources.named("Secret/infra/db");
    assert.ok(isSecretValue(secret.inputs.data) || Object.values(secret.inputs.data).every(isSecretValue));
    assert.deepEqual(decoded(secret), { user: "marker-user", password: "generated-data/RandomPassword/db/password" });
  });

  it("leaves a run's spec readable in diffs (Pulumi trap 5), with a revision that is no plain hash of the secret", async () => {
    const revisionWith = async (key) => {
      const state = ({ name }) => (name.endsWith("revision-key") ? { result: key } : {});
      const { inputs } = (
        await underMocks(() => new Platform("data", { cluster: CLUSTER, ...config }), { state })
      ).named("Terraform/infra/network");
      assert.equal(JSON.stringify(inputs), JSON.stringify(revealed(inputs)));
      return inputs.spec.runnerPodTemplate.metadata.annotations["slipway/revision"];
    };
    assert.equal(await revisionWith("one"), await revisionWith("one"));
    assert.notEqual(await revisionWith("one"), await revisionWith("two"));
  });

  it("builds one key of a secret from another, in any order, and refuses a cycle", async () => {
    const data = { a: "db://${secrets.db.z}@${secrets.db.host}", host: "h", z: { generate: {} } };
    const resources = await platform({ secrets: { db: { namespaces: ["infra"], data } } });
    assert.equal(decoded(resources.named("Secret/infra/db")).a, "db://generated-data/RandomPassword/db/z@h");
    assertRefused(
      { secrets: { db: { data: { ...data, host: "${secrets.db.a}" } } } },
      /db.data.a: refers to itself: a -> host -> a/,
    );
  });

  it("protects a run that destroys, and never deletes a namespace", async () => {
    const resources = await platform(config);
    assert.deepEqual(
      resources
        .filter(({ protect }) => protect)
        .map(({ name }) => name)
        .sort()
        .join(),
      "data/Terraform/infra/network,data/holds-protected-data",
    );
    const namespace = resources.named("Namespace/infra");
    assert.equal(namespace.retainOnDelete, true);
    assert.equal(namespace.inputs.metadata.labels, undefined);
  });

  it("makes a run depend on all that its finalizer needs (T8, Pulumi trap 15)", async () => {
    const resources = await platform(config);
    const network = resources.named("Terraform/infra/network");
    const needed = resources.filter(
      ({ type }) =>
        /Release|Secret$|Account|RoleBinding|GitRepository|Namespace/.test(type) && type.startsWith("kubernetes:"),
    );
    assert.equal(needed.length, 9);
    for (const resource of needed) assert.ok(resources.follows(network, resource), resource.name);
  });

  it("deletes in the background, and leaves the provider only the waits that Slipway cannot do", async () => {
    const filter = 'jsonpath={.status.parts[?(@.name=="a")].done}=true';
    const yaml = JSON.stringify({
      apiVersion: "example.com/v1",
      kind: "Thing",
      metadata: { name: "a", annotations: { "pulumi.com/waitFor": filter } },
    });
    const resources = await platform({ workloads: { auto: run, own: { type: "manifests", yaml } } });
    const annotations = (name) => resources.named(name).inputs.metadata.annotations;
    const waits = (name) => ["waitFor", "skipAwait"].map((key) => annotations(name)[`pulumi.com/${key}`]);
    assert.equal(annotations("Terraform/infra/auto")["pulumi.com/deletionPropagationPolicy"], "background");
    assert.deepEqual(waits("Terraform/infra/auto"), [undefined, "true"]);
    assert.deepEqual(waits("Thing/own/a"), [filter, undefined]);
  });

  it("installs an OCI chart by its address, under a fixed name", async () => {
    const resources = await platform({
      workloads: { app: { type: "helm", chart: "oci://example.com/charts/app", version: "1.0.0", timeout: "4m" } },
    });
    const { chart, version, name, timeout, repositoryOpts } = resources.named("Release/app/app").inputs;
    assert.deepEqual(
      [chart, version, name, timeout, repositoryOpts],
      ["oci://example.com/charts/app", "1.0.0", "app", 240, undefined],
    );
  });

  it("throws a ConfigError with each problem's path, and registers nothing", async () => {
    const resources = await underMocks(() =>
      assert.throws(
        () =>
          new Platform("data", { cluster: CLUSTER, workloads: { a: { ...run, retries: -1 }, b: { type: "nope" } } }),
        (error) =>
          error instanceof ConfigError &&
          error.problems.map(({ path }) => path).join() === "workloads.a.retries,workloads.b.type",
      ),
    );
    assert.equal(resources.length, 0);
  });

  after(() => {
    catalog.workloads.delete("gadget");
    catalog.operators.delete("gadgets");
  });

  it("takes a workload type and an operator from the user's own program", async () => {
    registerOperator({
      name: "gadgets",
      title: "Gadgets",
      namespace: "gadgets",
      crds: ["gadgets.example.com"],
      evidence: () => [],
      helm: {
        repository: "https://example.com",
        chart: "gadgets",
        version: "1.0.0",
        values: ({ watched }) => ({ watched }),
      },
    });
    registerWorkload({
      name: "gadget",
      component: "Gadget",
      schema: workloadSchema.extend({ size: z.int() }),
      plan({ name, namespace, spec }, context) {
        context.operator("gadgets");
        context.add({
          apiVersion: "example.com/v1",
          kind: "Gadget",
          metadata: { name, namespace },
          spec: { size: spec.size },
        });
        return { summary: "a gadget" };
      },
    });
    const resources = await platform({ workloads: { one: { type: "gadget", size: 3 } } });
    const [gadget, release] = [resources.named("Gadget/one/one"), resources.named("Release/gadgets/gadgets")];
    assert.deepEqual([gadget.inputs.spec, release.inputs.values], [{ size: 3 }, { watched: ["one"] }]);
    assert.ok(resources.follows(gadget, release));
  });
});

describe("components on their own, under mocks", () => {
  const { type, ...alone } = run;

  it("infer each operator and namespace once, and refer to one another", async () => {
    let queue;
    const resources = await underMocks(() => {
      const cluster = new Cluster("staging", CLUSTER);
      const db = new Secret("db", { cluster, data: { password: pulumi.secret("marker") } });
      const network = new TerraformRun("network", { cluster, ...alone, outputs: ["vpc"] });
      queue = new TerraformRun("queue", {
        cluster,
        ...alone,
        variables: { vpc: network.ref("vpc"), password: db.ref("password"), arn: pulumi.output(["a"]) },
      });
    });
    assert.equal(new Set(resources.map(({ urn }) => urn)).size, resources.length);
    assert.equal(resources.ofType("kubernetes:helm.sh/v3:Release").length, 2);
    assert.deepEqual(decoded(resources.named("Secret/infra/db")), { password: "marker" });
    assert.deepEqual(decoded(resources.named("Secret/infra/queue-inputs")), { "variables.json": '{"arn":["a"]}' });
    assert.ok(resources.follows(resources.named("Terraform/infra/queue"), resources.named("Terraform/infra/network")));
    assert.equal((await valueOf(queue.nodes["Terraform/infra/queue"].metadata)).name, "queue");
  });

  it("let `transform` edit their own objects, and no others", async () => {
    const transform = (manifest) => void (manifest.metadata.labels = { ...manifest.metadata.labels, team: "data" });
    const resources = await underMocks(
      () => new TerraformRun("network", { cluster: new Cluster("staging", CLUSTER), ...alone, transform }),
    );
    const labelled = resources.filter(({ inputs }) => inputs.metadata?.labels?.team).map(({ name }) => name);
    assert.deepEqual([...labelled].sort(), [
      "staging/GitRepository/infra/network",
      "staging/GitRepository/infra/network-0dc4e308",
      "staging/Terraform/infra/network",
    ]);
  });

  it("have a dependant wait for a release that is registered late (Pulumi trap 13)", async () => {
    const resources = await underMocks(() => {
      const cluster = new Cluster("staging", CLUSTER);
      const chart = new HelmChart("app", { cluster, chart: "oci://example.com/app", version: "1.0.0" });
      new pulumi.Stash("mine", { input: 1 }, { dependsOn: chart });
      new Manifests("extra", {
        cluster,
        dependsOn: ["app"],
        yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}",
      });
    });
    for (const name of ["mine", "ConfigMap/extra/extra"])
      assert.ok(resources.follows(resources.named(name), resources.named("Release/app/app")), name);
  });

  it("refuse what would change an operator that is registered, and accept it once the operator says so", async () => {
    const across = (cluster) =>
      new TerraformRun("far", { cluster, ...alone, namespace: "edge", dependsOn: ["network"] });
    await underMocks(() => {
      const cluster = new Cluster("staging", CLUSTER);
      new TerraformRun("network", { cluster, ...alone });
      assert.throws(() => across(cluster), /operators\.tofu-controller: .* is registered already/);
      assert.throws(() => new Operator("flux", { cluster }), /create it before what needs it/);
    });
    const resources = await underMocks(() => {
      const cluster = new Cluster("staging", CLUSTER);
      new Operator("tofu-controller", { cluster, values: { allowCrossNamespaceRefs: true } });
      new TerraformRun("network", { cluster, ...alone });
      across(cluster);
    });
    assert.deepEqual(resources.named("Terraform/edge/far").inputs.spec.dependsOn, [
      { name: "network", namespace: "infra" },
    ]);
  });

  it("refuse an Output where a name must be plain", async () => {
    await underMocks(() => {
      const cluster = new Cluster("staging", CLUSTER);
      assert.throws(
        () => new TerraformRun("network", { cluster, ...alone, namespace: pulumi.output("infra") }),
        /namespace: must be known before deployment/,
      );
    });
  });
});
