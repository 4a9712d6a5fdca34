// What holds for the plan of any config, over generated ones with every type of workload.
import assert from "node:assert/strict";
import fc from "fast-check";
import { catalog } from "../../../components/catalog";
import { ConfigError } from "../../../components/core/config/problems";
import { Deferred, isMap } from "../../../components/core/config/values";
import { StandIns } from "../../../components/core/plan/stand-ins";
import { parsePlan } from "../../../components/core/planner/stored";
import { CLUSTER, planOf, reordered, stepsOf } from "../../support/plan";

const MODULE = { source: "git::https://example.com/modules.git//vpc?ref=v1.0.0" };
const PAIR = { b: "${secrets.db.password}", a: "${vars.word}" };
const GKE = { type: "gke", create: false, name: "main", location: "europe-west1" };
const EKS = { type: "eks", create: false, name: "main" };
const FLOW = { registry: "a", bucketId: "8b5fc9a0-6c1e-4a5d-9d3e-2f0a7c4b1e55", version: 1, parameters: PAIR };

/** By a workload's key and a number to choose with. */
const SETTINGS = {
  akhq: () => ({ clusters: ["brokers"], login: { type: "basic", username: "admin" } }),
  certificate: (key) => ({ hosts: [`${key}.example.com`], issuer: "authority" }),
  "csi-secrets": () => ({
    provider: "vault",
    parameters: { roleName: "a", objects: [{ objectName: "key", secretPath: "apps/data/api", secretKey: "key" }] },
  }),
  forseti: () => ({ organizationId: "123456789012", domain: "example.com" }),
  helm: () => ({ chart: "oci://example.com/chart", version: "1.0.0", values: PAIR }),
  issuer: (_, choice) => (choice % 2 ? { ca: {} } : { selfSigned: {} }),
  kafka: (key) => ({
    bootstrapServers: `${key}:9092`,
    sasl: { mechanism: "scram-sha-512", username: "${secrets.db.user}", password: "${secrets.db.password}" },
    topics: { orders: { config: { "retention.ms": 1, "cleanup.policy": "delete" } }, "Legacy_Orders.v1": {} },
  }),
  manifests: (key) => ({ yaml: `{ apiVersion: v1, kind: ConfigMap, metadata: { name: "${key}" } }` }),
  nifi: () => ({
    version: "2.6.0",
    registries: { b: { url: "http://b:18080" }, a: { url: "http://a:18080" } },
    flows: { b: { ...FLOW, flowId: FLOW.bucketId }, a: { ...FLOW, flowId: FLOW.bucketId } },
  }),
  terraform: (_, choice) => ({
    module: MODULE,
    variables: { ...PAIR, c: "${outputs.network.id}", d: { y: 1, x: 2 } },
    env: { B: "${secrets.theirs.a}", A: "1" },
    outputs: { ip: "ip", id: "id" },
    ...(choice % 2 && { engine: "terraform-operator", terraformVersion: "1.10.5" }),
  }),
};

// Names that are each other's with a suffix, start with a digit, or are as long as a name can be.
const name = fc.oneof(
  { weight: 3, arbitrary: fc.stringMatching(/^[a-z][a-z0-9]{0,3}$/) },
  fc.constantFrom("a", "a-inputs", "a-tls", "a-ca", "a-a", "db", "1a", "1", "constructor"),
  fc.integer({ min: 25, max: 63 }).map((length) => "x".repeat(length)),
);

const workload = fc.record({
  key: name,
  type: fc.constantFrom(...Object.keys(SETTINGS)),
  namespace: fc.option(name, { nil: undefined, freq: 2 }),
  choice: fc.nat(),
});

const config = fc
  .tuple(fc.uniqueArray(workload, { minLength: 1, maxLength: 4, selector: ({ key }) => key }), fc.nat(2))
  .map(([workloads, cluster]) => ({
    cluster: workloads.some(({ type }) => type === "forseti") ? GKE : [CLUSTER, GKE, EKS][cluster],
    vars: { word: "word" },
    vaults: { main: { address: "https://vault.example.com", auth: { type: "kubernetes", role: "apps" } } },
    secrets: { db: { data: { user: "app", password: { generate: {} } } }, theirs: { from: { type: "existing" } } },
    workloads: {
      brokers: { type: "kafka", bootstrapServers: "brokers:9092" },
      authority: { type: "issuer", ca: {} },
      network: { type: "terraform", module: MODULE, outputs: { id: "id" } },
      ...Object.fromEntries(
        workloads.map(({ key, type, namespace, choice }, index) => {
          const dependsOn = workloads.slice(0, index).flatMap((other, bit) => (choice & (2 << bit) ? [other.key] : []));
          return [key, { type, namespace, dependsOn, labels: { b: "1", a: "2" }, ...SETTINGS[type](key, choice) }];
        }),
      ),
    },
  }));

function outcomeOf(given) {
  try {
    const plan = planOf(given);
    const standIns = new StandIns(new Map(stepsOf(plan).map((step) => [step.id, step])));
    const bodies = stepsOf(plan).map((one) => [
      one.id,
      one.after,
      standIns.fill(one.manifest ?? one.values ?? one.inputs),
    ]);
    return { plan, outline: [bodies, plan.workloads] };
  } catch (error) {
    if (error instanceof ConfigError) return { outline: error.message.split("\n").sort() };
    throw error;
  }
}

const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const NAMES = { Namespace: LABEL, Service: /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/, CronJob: /^[-a-z0-9]{1,52}$/ };

function assertValidNames({ kind, metadata }) {
  assert.match(metadata.name, NAMES[kind] ?? SUBDOMAIN, `${kind} ${metadata.name}`);
  if (metadata.namespace !== undefined) assert.match(metadata.namespace, LABEL);
  for (const value of Object.values(metadata.labels ?? {}).filter((one) => typeof one === "string"))
    assert.match(value, /^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$/, `a label of ${kind} ${metadata.name}`);
}

/** Its type and name, as pulumi/ makes them. */
function pulumiNameOf({ type, manifest, token, name, namespace }) {
  if (!manifest) return [token ?? type, namespace, name].join("/");
  return [manifest.apiVersion, manifest.kind, manifest.metadata.namespace, manifest.metadata.name].join("/");
}

describe("the plan of any config", () => {
  const RUNS = { seed: 8, numRuns: 200 };
  const forAnyPlan = (check) => {
    const types = new Set();
    const property = fc.property(config, (given) => {
      const { plan } = outcomeOf(given);
      if (!plan) return;
      for (const { type, labels } of Object.values(given.workloads)) if (labels) types.add(type);
      check(plan, given);
    });
    fc.assert(property, RUNS);
    assert.deepEqual(
      [...types].sort(),
      [...catalog.workloads.keys()].sort(),
      "a type was never part of a valid config",
    );
  };

  it("is the same in any order of keys, and so are its errors", () => {
    const property = fc.property(config, fc.infiniteStream(fc.nat()), (given, numbers) =>
      assert.deepEqual(outcomeOf(reordered(given, () => numbers.next().value)).outline, outcomeOf(given).outline),
    );
    fc.assert(property, { ...RUNS, numRuns: 100 });
  });

  it("is data, which is the same after it is stored as JSON", () =>
    forAnyPlan((plan) => {
      const outline = (value) =>
        value instanceof Deferred
          ? ["placeholder", outline(value.source), value.path]
          : Array.isArray(value)
            ? value.map(outline)
            : isMap(value)
              ? Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, outline(item)]]))
              : value;
      assert.deepEqual(outline(parsePlan(JSON.stringify(plan), catalog)), outline(plan));
    }));

  it("has each step after those that it follows, and each workload after its dependencies", () =>
    forAnyPlan((plan, given) => {
      const above = new Map<string, Set<string>>();
      for (const { id, after } of stepsOf(plan)) {
        for (const other of after) assert.ok(above.has(other), `${id} follows ${other}, which is not before it`);
        above.set(id, new Set(after.flatMap((other) => [other, ...above.get(other)])));
      }
      const stepsIn = (key) => plan.units.find(({ id }) => id === `workload ${key}`).steps;
      for (const [key, { dependsOn = [] }] of Object.entries(given.workloads))
        for (const [step, other] of stepsIn(key).flatMap((one) => dependsOn.flatMap(stepsIn).map((two) => [one, two])))
          assert.ok(above.get(step.id).has(other.id), `${step.id} does not follow ${other.id}`);
    }));

  it("has valid object names, and no Pulumi name twice", () =>
    forAnyPlan((plan) => {
      const steps = stepsOf(plan);
      for (const { manifest } of steps) if (manifest) assertValidNames(manifest);
      for (const { name } of steps.filter(({ type }) => type === "release")) assert.match(name, /^[-a-z0-9]{1,53}$/);
      const names = [...steps.map(pulumiNameOf), ...plan.units.map(({ kind, name }) => `${kind} ${name}`)];
      assert.equal(new Set(names).size, names.length);
      assert.doesNotMatch(names.join(" "), /::/);
    }));
});
