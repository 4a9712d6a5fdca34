import assert from "node:assert/strict";
import { join } from "node:path";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { Cluster, Kafka, Platform, Secret, TerraformRun } from "../../components";
import { run as execute } from "../support/cluster";
import { isSecretValue, revealed, underMocks, valueOf } from "../support/mocks";
import { CLUSTER } from "../support/plan";

const module = { source: "git::https://example.com/modules.git//vpc?ref=v1.0.0" };
const run = { namespace: "infra", module, backend: { type: "kubernetes" } };
const onCluster = (program, options = {}) => underMocks(() => program(new Cluster("main", CLUSTER)), options);
const use = (name, input) => new pulumi.Stash(name, { input });

describe("typed outputs, under mocks", () => {
  it("give a secret's value to any resource, as a secret that follows its generator", async () => {
    const resources = await onCluster((cluster) => {
      const login = new Secret("login", { cluster, data: { user: "app", password: { generate: {} } } });
      use("url", pulumi.interpolate`db://${login.value("user")}:${login.value("password")}@host`);
    });
    const url = resources.named("url");
    assert.ok(isSecretValue(url.inputs.input));
    assert.equal(revealed(url.inputs.input), "db://app:generated-main/RandomPassword/login/password@host");
    assert.ok(resources.follows(url, resources.named("RandomPassword/login/password")));
  });

  it("give a run's output after the run, secret unless it says otherwise, and unknown in a preview", async () => {
    const program = (cluster) => {
      const db = new TerraformRun("db", { cluster, ...run, outputs: { url: "url", host: { sensitive: false } } });
      use("url", db.output("url"));
      use("host", db.output("host"));
    };
    const resources = await onCluster(program);
    const [url, host] = ["url", "host"].map((name) => resources.named(name));
    assert.deepEqual([isSecretValue(url.inputs.input), isSecretValue(host.inputs.input)], [true, false]);
    assert.ok(resources.follows(host, resources.named("Terraform/infra/db")));
    assert.equal((await onCluster(program, { preview: true })).named("host").inputs.input, pulumi.runtime.unknownValue);
  });

  it("give each topic's name, which follows that topic and no other", async () => {
    const resources = await onCluster((cluster) => {
      const topics = { Orders_v1: {}, audit: {} };
      const kafka = new Kafka("events", { cluster, bootstrapServers: "kafka:9092", topics });
      assert.deepEqual(Object.keys(kafka.topics).sort(), ["Orders_v1", "audit"]);
      use("consumer", kafka.topics.Orders_v1);
    });
    const consumer = resources.named("consumer");
    assert.equal(consumer.inputs.input, "Orders_v1");
    const followed = resources.filter((one) => one.type.endsWith(":KafkaTopic") && resources.follows(consumer, one));
    assert.deepEqual(
      [...followed].map(({ inputs }) => inputs.spec.topicName),
      ["Orders_v1"],
    );
  });

  it("deploy just what `ref()` does when passed to a component on the same cluster", async () => {
    const deployed = async (secretOf, outputOf) => {
      const resources = await onCluster((cluster) => {
        // Neither could be read during deployment: this has no namespace yet, and nothing waits for the run.
        const found = new Secret("found", { cluster, from: { type: "existing" } });
        const git = new Secret("git", { cluster, data: { key: "marker" } });
        const network = new TerraformRun("network", { cluster, ...run, approval: "manual", outputs: ["vpc"] });
        new TerraformRun("db", {
          cluster,
          ...run,
          module: { source: "git::ssh://git@github.com/acme/modules.git//db?ref=v1.0.0" },
          sshKey: secretOf(git, "key"),
          variables: { password: secretOf(found, "password"), vpc: outputOf(network, "vpc") },
        });
      });
      return Object.fromEntries(resources.map(({ urn, inputs }) => [urn, inputs]));
    };
    const byReference = (component, key) => component.ref(key);
    assert.deepEqual(
      await deployed(
        (secret, key) => secret.value(key),
        (network, key) => network.output(key),
      ),
      await deployed(byReference, byReference),
    );
  });

  it("pass a value, and not a reference, to another cluster", async () => {
    const resources = await onCluster((cluster) => {
      const login = new Secret("login", { cluster, data: { password: "marker" } });
      const data = { copied: login.value("password") };
      new Secret("copy", { cluster: new Cluster("other", CLUSTER), namespaces: ["app"], data });
    });
    assert.equal(atob(revealed(resources.named("other/Secret/app/copy").inputs.data).copied), "marker");
  });

  it("refuse a wrong key at once, and a value that cannot be read once it is used", () =>
    onCluster((cluster) => {
      const login = new Secret("login", { cluster, data: { password: "marker" } });
      const found = new Secret("found", { cluster, from: { type: "existing" } });
      const db = new TerraformRun("db", { cluster, ...run, approval: "manual", outputs: ["endpoint"] });
      assert.throws(() => login.value("pasword"), /secrets\.login: .* no key "pasword"; did you mean "password"\?/);
      assert.throws(() => db.output("endpont"), /workloads\.db: .* no output "endpont"; did you mean "endpoint"\?/);
      assert.throws(() => valueOf(found.value("token")), /secrets\.found: .* list one under its `namespaces`/);
      assert.throws(() => valueOf(db.output("endpoint")), /workloads\.db: .* nothing waits for it/);
    }));

  it("leave the text of an escaped reference alone", async () => {
    const resources = await onCluster((cluster) => {
      const reference = new Secret("login", { cluster, data: { password: "marker" } }).ref("password");
      const data = { whole: `$${reference}`, part: `$${reference} ${reference}` };
      new Secret("help", { cluster, namespaces: ["app"], data });
    });
    const { whole, part } = revealed(resources.named("Secret/app/help").inputs.data);
    assert.deepEqual([whole, part].map(atob), ["${secrets.login.password}", "${secrets.login.password} marker"]);
  });
});

describe("a cluster from other code, under mocks", () => {
  const providerOf = (resources) => resources.named("main", "providers:kubernetes");

  it("keeps a kubeconfig that is an output secret, under the identifier of a plain context", async () => {
    const kubeconfig = () => use("source", "kind: Config\n").input;
    const resources = await underMocks(
      () => new Platform("main", { cluster: { type: "existing", kubeconfig: kubeconfig() } }),
    );
    const { inputs } = providerOf(resources);
    assert.ok(isSecretValue(inputs.kubeconfig));
    assert.deepEqual([inputs.context, inputs.clusterIdentifier], [undefined, "existing"]);
    assert.ok(resources.follows(providerOf(resources), resources.named("source")));
  });

  it("makes a provider of its own from the caller's, in a preview too", async () => {
    const program = () =>
      new Cluster("main", { type: "existing", provider: new k8s.Provider("theirs", { kubeconfig: "kind: Config\n" }) });
    const resources = await underMocks(program, { preview: true });
    const { kubeconfig, context, upsertExistingObjects } = revealed(providerOf(resources).inputs);
    assert.deepEqual([kubeconfig, context, upsertExistingObjects], ["kind: Config\n", undefined, "true"]);
    assert.ok(resources.follows(providerOf(resources), resources.named("theirs")));
  });

  it("refuses plain text as a kubeconfig without quoting it, and a provider beside a context", () =>
    underMocks(() => {
      const cluster = (args) => () => new Cluster("main", { ...CLUSTER, ...args });
      assert.throws(cluster({ kubeconfig: "users:\n- token: marker" }), /^(?!.*marker).*`pulumi\.secret\(text\)`/s);
      assert.throws(cluster({ provider: new k8s.Provider("theirs") }), /cluster\.provider: excludes `context`/);
      assert.throws(cluster({ context: undefined, provider: {} }), /cluster\.provider: is no `k8s\.Provider`/);
    }));
});

describe("what is refused once an output is known", () => {
  let outcomes;
  before(async () => {
    // A refused output rejects many promises, each of which would end mocha.
    const program = join(__dirname, "../fixtures/late-refusals.ts");
    const env = { ...process.env, KUBECONFIG: "/home/someone/kubeconfig" };
    const { stdout, code, output } = await execute(process.execPath, ["--require", "tsx/cjs", program], { env });
    assert.equal(code, 0, output);
    outcomes = JSON.parse(stdout);
  });

  const BURIED =
    /^(secrets\.url\.data\.url|workloads\.app\.values\.db): holds the text \$\{secrets\.login\.password\} .* use `secret\.value\("password"\)` there$/;
  const SHELL = /^cluster: would follow the shell's current context/;
  const expected = {
    "a ref() in pulumi.interpolate": BURIED,
    "a ref() in pulumi.secret": BURIED,
    "a ref() deep in what apply gives": BURIED,
    "a provider with neither kubeconfig nor context": SHELL,
    "the shell's kubeconfig as an output, without a context": SHELL,
    "a provider that only renders": /^cluster\.provider: sets `renderYamlToDirectory`/,
  };
  for (const [name, message] of Object.entries(expected)) {
    it(name, () => {
      assert.equal(outcomes[name].errors.length, 1, outcomes[name].errors.join("\n"));
      assert.match(outcomes[name].errors[0], message);
      assert.deepEqual(outcomes[name].deployed, []);
    });
  }
});
