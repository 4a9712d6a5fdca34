import assert from "node:assert/strict";
import { catalog } from "../../components/catalog";
import { formatProblem, Report } from "../../components/core/config/problems";
import { objectId, refOf } from "../../components/core/plan/names";
import { fixedFieldChanged } from "../../components/core/plan/volumes";
import { checkGate } from "../../components/kube/gate";
import { letGo } from "../../components/kube/gate/let-go";
import { asHeld, intendedBy, orphansOf } from "../../components/kube/gate/unrecorded";
import { Inventory } from "../../components/kube/inventory";
import { LiveObjects } from "../../components/kube/survey/live-objects";
import { checkRemoval } from "../../components/workloads/terraform/removal";
import { claim, configMap, manifests } from "../support/data";
import { assertRefused, objectOf, planOf, stepsOf } from "../support/plan";

const OWNER = { label: "test.unit", platform: "slipway", id: "ours" };
const stored = (types, name, more = {}) => ({
  urn: `urn:pulumi:unit::test::${types.join("$")}::${name}`,
  type: types.at(-1),
  ...more,
});
const PLATFORM = "slipway:index:Platform";
const component = (type, name, record) =>
  stored([PLATFORM, `slipway:index:${type}`], name, { outputs: { record: JSON.stringify(record) } });
const object = (kind, name, more = {}, platform = "slipway") =>
  stored([PLATFORM, "slipway:index:Manifests", `kubernetes:core/v1:${kind}`], `${platform}/${kind}/${name}`, more);

describe("what holds data", () => {
  const protectedIn = (objects, settings = {}) =>
    stepsOf(planOf({ workloads: { db: manifests(objects, settings) } })).flatMap(({ protect, manifest }) =>
      protect ? manifest.metadata.name : [],
    );
  const set = (name, spec) => ({ apiVersion: "apps/v1", kind: "StatefulSet", metadata: { name }, spec });
  const topic = (name, annotations) => ({
    apiVersion: "kafka.strimzi.io/v1",
    kind: "KafkaTopic",
    metadata: { name, annotations },
  });
  const objects = [
    configMap("settings"),
    claim("claim"),
    set("stateless", {}),
    set("stateful", { volumeClaimTemplates: [claim("data")] }),
    topic("orders"),
    topic("theirs", { "strimzi.io/managed": "false" }),
  ];

  it("is protected in manifests, and nothing beside it is", () => {
    assert.deepEqual(protectedIn(objects).sort(), ["claim", "orders", "stateful"]);
  });

  it("is not protected with `protect: false` or `retain`, unless `protect: true` says so", () => {
    assert.deepEqual(protectedIn(objects, { protect: false }), []);
    assert.deepEqual(protectedIn(objects, { retain: true }), []);
    assert.equal(protectedIn(objects, { retain: true, protect: true }).length, objects.length);
  });

  it("is not unprotected by `protect: no`, which is text", () => {
    const workloads = (protect) => ({ workloads: { db: manifests(objects, { protect }) } });
    assertRefused(workloads("no"), /protect: is text, but must be true or false; write true or false/);
  });

  it("is retained with a warning if its secret is not", () => {
    const db = manifests([claim("claim")], { retain: true, secrets: ["login"] });
    const warnings = (retain) =>
      planOf({ secrets: { login: { data: { a: "b" }, retain } }, workloads: { db } }).warnings;
    assert.match(formatProblem(warnings(false)[0]), /^workloads\.db\.retain: does not cover the secret "login"/);
    assert.deepEqual(warnings(true), []);
  });

  it("is replaced for a new class or source, but not for a new size or reclaim policy", () => {
    const volume = (spec) => ({ apiVersion: "v1", kind: "PersistentVolume", metadata: { name: "a" }, spec });
    const larger = { resources: { requests: { storage: "2Gi" } } };
    assert.equal(fixedFieldChanged(claim("a"), claim("a", larger)), undefined);
    assert.equal(fixedFieldChanged(claim("a", { storageClassName: "slow" }), claim("a")), "storageClassName");
    const nfs = { path: "/a" };
    assert.equal(
      fixedFieldChanged(volume({ nfs }), volume({ nfs, persistentVolumeReclaimPolicy: "Retain" })),
      undefined,
    );
    assert.equal(fixedFieldChanged(volume({ nfs }), volume({ nfs: { path: "/b" } })), "nfs");
  });
});

describe("the inventory", () => {
  const record = (has) => ({ path: ["workloads", "db"], has });
  const policyOf = (resources, options?) => new Inventory(resources, "slipway", options).get("ConfigMap/db/a").policy;

  it("has only its own platform's resources, and tells shared ones", () => {
    const resources = [
      object("ConfigMap", "db/a"),
      object("ConfigMap", "db/b", {}, "slipway/inner"),
      object("Namespace", "db"),
    ];
    const usersOwn = stored(["kubernetes:core/v1:ConfigMap"], "slipway/ConfigMap/db/c");
    const held = new Inventory([...resources, usersOwn], "slipway").values();
    assert.deepEqual(
      held.map(({ id, sort }) => `${sort} ${id}`),
      ["object ConfigMap/db/a", "shared Namespace/db"],
    );
  });

  it("takes the more careful of two records, in either order", () => {
    const records = ["retained", "protected"].map((policy) =>
      component("Manifests", `slipway/${policy}`, record({ [policy]: ["ConfigMap/db/a"] })),
    );
    assert.equal(policyOf([...records, object("ConfigMap", "db/a")]), "protected");
    assert.equal(policyOf([object("ConfigMap", "db/a"), ...records.reverse()]), "protected");
  });

  it("does not take for retained what Pulumi would delete", () => {
    const retained = component("Manifests", "slipway/db", record({ retained: ["ConfigMap/db/a"] }));
    assert.equal(policyOf([retained, object("ConfigMap", "db/a")], { hasFlags: true }), undefined);
    assert.equal(policyOf([object("ConfigMap", "db/a", { retainOnDelete: true })], { hasFlags: true }), "retained");
  });
});

describe("what a killed run may have left", () => {
  const plain = (name, more = {}) => manifests([configMap(name)], { namespace: "apps", ...more });
  const workloads = {
    a: plain("a"),
    b: plain("b", { dependsOn: ["a"] }),
    theirs: plain("theirs"),
    unmade: plain("unmade"),
  };
  const noting = (config, platform = {}) => {
    const intended = intendedBy(planOf({ workloads: config }), new Inventory([], "slipway"));
    const cluster = component("Cluster", "slipway", { path: ["cluster"], has: {}, intended, intent: "this" });
    return [cluster, stored([PLATFORM], "slipway", { outputs: { record: JSON.stringify(platform) } })];
  };

  /** Objects that are gone on the second look after their deletion, as with a finalizer. */
  async function pass(resources, { isKept = () => false, creating = [] } = {}) {
    const [events, looks] = [[], new Map()];
    const live = ["a", "b", "theirs"].map((name) => ({
      name,
      labels: { "slipway/stack": OWNER.label },
      annotations: {
        "slipway/urn": `urn::slipway/ConfigMap/apps/${name}`,
        "slipway/stack-id": name === "theirs" ? name : OWNER.id,
      },
    }));
    const api = {
      list: async () => live,
      get: async ({ name }) =>
        looks.has(name) && looks.set(name, looks.get(name) + 1).get(name) > 1
          ? void events.push(`gone ${name}`)
          : { metadata: live.find((one) => one.name === name) },
      delete: async ({ name }) => void (looks.set(name, 0), events.push(`delete ${name}`)),
    };
    const inventory = new Inventory(resources, "slipway", { creating });
    const context = { objects: new LiveObjects(api), owner: OWNER, inventory, catalog, report: new Report() };
    const orphans = (await orphansOf(isKept, context)).map(asHeld);
    await checkGate(orphans, context);
    if (!context.report.failed) await letGo(orphans, context);
    try {
      context.report.throwIfFailed();
    } catch (error) {
      events.push(...error.problems.map(formatProblem));
    }
    return events;
  }

  it("is deleted after what depends on it is gone, and only if the stack made it", async () => {
    assert.deepEqual(await pass(noting(workloads)), ["delete b", "gone b", "delete a", "gone a"]);
  });

  it("is left to Pulumi if it is in the state or still wanted", async () => {
    const isKept = (id) => id === "ConfigMap/apps/b";
    assert.deepEqual(await pass([...noting(workloads), object("ConfigMap", "apps/a")], { isKept }), []);
  });

  it("is all kept if any of it is protected", async () => {
    const [refusal, ...rest] = await pass(noting({ ...workloads, a: plain("a", { protect: true }) }));
    assert.match(refusal, /^workloads\.a: `destroy` would delete ConfigMap apps\/a, which is protected/);
    assert.deepEqual(rest, []);
  });

  it("is nothing once the run has ended, so what `pulumi state delete` has let go of stays", async () => {
    assert.deepEqual(await pass(noting(workloads, { fulfilled: "this" })), []);
  });

  it("is also what was being created, and what the first release has noted", async () => {
    const objects = [{ ...refOf(objectOf(planOf({ workloads }), "ConfigMap/apps/b")), depth: 1 }];
    const noted = stored(["pulumi:index:Stash"], "slipway/unrecorded-objects", {
      outputs: { input: JSON.stringify({ objects }) },
    });
    assert.equal(objectId(objects[0]), "ConfigMap/apps/b");
    const events = await pass([noted], { creating: [object("ConfigMap", "apps/a")] });
    assert.deepEqual(events, ["delete b", "gone b", "delete a", "gone a"]);
  });
});

describe("the removal of a Terraform run", () => {
  const s3 = (key?) => ({ type: "s3", bucket: "state", region: "eu-central-1", key });
  function runOf(key, { folder = "//vpc", ref = "v1", ...settings } = {}) {
    const module = { source: `git::https://example.com/modules.git${folder}?ref=${ref}` };
    const plan = planOf({
      workloads: { [key]: { type: "terraform", namespace: "infra", module, backend: s3(), ...settings } },
    });
    return stepsOf(plan).find(({ manifest }) => manifest?.kind === "Terraform").manifest;
  }
  const fault = (live, object, unprotected = false) =>
    checkRemoval({ live, path: ["workloads", "old"], arriving: [{ object, path: ["workloads", "new"] }], unprotected })
      ?.message;

  it("is refused beside a new run of the same module, at any ref, or of the same name", () => {
    assert.match(fault(runOf("old"), runOf("new", { ref: "v2" })), /`renamedFrom: old`/);
    assert.match(fault(runOf("old", { folder: "" }), runOf("new", { folder: "" })), /`renamedFrom: old`/);
    assert.match(fault(runOf("old"), runOf("old", { folder: "//dns", namespace: "other" })), /`namespace: infra`/);
  });

  it("goes ahead beside another module, with the same state, or after `protect: false`", () => {
    assert.equal(fault(runOf("old"), runOf("new", { folder: "//dns" })), undefined);
    assert.equal(fault(runOf("old"), runOf("new", { backend: s3("infra/old/terraform.tfstate") })), undefined);
    assert.equal(fault(runOf("old"), runOf("new"), true), undefined);
  });

  it("is refused if it would destroy what the new run has taken over", () => {
    const heir = runOf("new", { backend: s3("infra/old/terraform.tfstate") });
    assert.match(fault(runOf("old", { onDelete: "destroy" }), heir, true), /`onDelete: keep`/);
  });
});
