// Telling clusters apart with few rights, and whose labels are whose on an object that stacks share.
import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { Report } from "../../components/core/config/problems";
import { ApiError } from "../../components/kube/api";
import { Inventory } from "../../components/kube/inventory";
import { isPinned, pinOf } from "../../components/kube/pinned";
import { isSettled } from "../../components/kube/shared-fields";
import { checkDoubts } from "../../components/kube/survey/doubts";
import { checkShared } from "../../components/kube/survey/shared";
import { ignoringLater } from "../../components/pulumi/internals/late-options";
import { underMocks } from "../support/mocks";
import { planOf, stepOf } from "../support/plan";

const LEVEL = "pod-security.kubernetes.io/enforce";

/** A Namespace with the labels that each field manager has set. */
const namespaceWith = (byManager) => ({
  name: "shop",
  labels: Object.assign({}, ...Object.values(byManager)),
  managedFields: Object.entries(byManager).map(([manager, labels]) => ({
    manager,
    fieldsV1: { "f:metadata": { "f:labels": Object.fromEntries(Object.keys(labels).map((key) => [`f:${key}`, {}])) } },
  })),
});

describe("the pinned cluster", () => {
  /** A cluster in which the account may read only the objects of these names. */
  const cluster = (uids, uid?) => {
    const get = async ({ name }) =>
      name in uids ? { metadata: { uid: uids[name] } } : Promise.reject(new ApiError("forbidden", 403));
    return { uid, api: { get } };
  };
  const settings = { apiVersion: "v1", kind: "ConfigMap", namespace: "shop", name: "settings", uid: "s1" };

  it("is told by kube-system alone where both accounts could read that", async () => {
    assert.equal(await isPinned(cluster({ settings: "s1" }, "other"), "first", [settings]), false);
    assert.equal(await isPinned(cluster({}, "first"), "first", [settings]), true);
  });

  it("is told by the pinned namespace, whoever looks", async () => {
    const pin = await pinOf(cluster({ shop: "n1" }), ["closed", "shop"]);
    const seen = [cluster({ shop: "n1" }), cluster({ shop: "n1" }, "any"), cluster({ shop: "n2" }, "any"), cluster({})];
    assert.deepEqual(await Promise.all(seen.map((one) => isPinned(one, pin, []))), [true, true, false, false]);
  });

  it("is told by the stack's objects where the pin cannot be compared", async () => {
    for (const pin of ["first", await pinOf(cluster({}), ["shop"])]) {
      const seen = [cluster({ settings: "s1" }), cluster({ settings: "s2" }), cluster({})];
      assert.deepEqual(await Promise.all(seen.map((one) => isPinned(one, pin, [settings]))), [true, false, false]);
    }
  });
});

describe("a shared Namespace", () => {
  async function verdict(podSecurity, byManager, deployed?) {
    const step = stepOf(planOf({ namespaces: { shop: { podSecurity } } }), "Namespace/shop");
    const report = new Report();
    await checkShared(step, {
      objects: { find: async () => namespaceWith(byManager) },
      owner: { label: "us" },
      inventory: { get: () => ({ outputs: { __inputs: { metadata: { labels: { [LEVEL]: deployed } } } } }) },
      report,
      result: { live: new Map() },
    });
    return report.failed ? "refused" : report.warnings.length > 0 ? "warned" : "allowed";
  }
  const [baseline, restricted] = [{ [LEVEL]: "baseline" }, { [LEVEL]: "restricted" }];

  it("lets a stack lower its own level, raise one set by hand, and agree with another stack", async () => {
    assert.equal(await verdict("baseline", { "slipway-us": restricted }, "restricted"), "allowed");
    assert.equal(await verdict("restricted", { "kubectl-label": baseline }), "allowed");
    assert.equal(await verdict("baseline", { "slipway-them": baseline }), "allowed");
  });

  it("refuses any change of another stack's level, and a lower one than was set by hand", async () => {
    assert.equal(await verdict("restricted", { "slipway-them": baseline, "slipway-us": baseline }), "refused");
    assert.equal(await verdict("baseline", { "kept-for-slipway-them": restricted }, "baseline"), "refused");
    assert.equal(await verdict("baseline", { kubectl: restricted, "slipway-us": restricted }, "restricted"), "refused");
  });

  it("only warns a stack whose deployed level was raised by hand", async () => {
    assert.equal(await verdict("baseline", { "kubectl-label": restricted }, "baseline"), "warned");
  });

  it("is applied again if a label of ours is to go, or is so far only another's", () => {
    const settled = (labels, byManager) => isSettled({ labels }, namespaceWith(byManager), "us", true);
    assert.equal(settled({ a: "1" }, { "slipway-us": { a: "1" }, "slipway-them": { b: "2" } }), true);
    assert.equal(settled({}, { "slipway-us": { a: "1" } }), false);
    assert.equal(settled({ b: "2" }, { "slipway-them": { b: "2" } }), false);
  });

  it("can be told which changes to ignore after it is constructed", async () => {
    const paths = new Promise((resolve) => setTimeout(resolve, 20, ["input"]));
    const options = ignoringLater({ dependsOn: Promise.resolve([]) }, paths);
    const resources = await underMocks(() => new pulumi.Stash("late", { input: 1 }, options));
    assert.deepEqual(resources.named("late").ignoreChanges, ["input"]);
  });
});

describe("a key with nothing under it", () => {
  it("is refused only if something of its section would be removed", () => {
    const type = "slipway:index:Manifests";
    const inventory = new Inventory([{ type, urn: `urn:pulumi:a::b::${type}::slipway/manifests/shop/web` }], "slipway");
    const isRefused = (section, units) => {
      const report = new Report();
      checkDoubts([{ path: section, message: "", fix: "", section }], units, inventory, report);
      return report.failed;
    };
    assert.equal(isRefused("workloads", []), true);
    assert.equal(isRefused("secrets", []), false);
    assert.equal(isRefused("workloads", [{ name: "manifests/shop/web" }]), false);
  });
});
