import assert from "node:assert/strict";
import fc from "fast-check";
import { resourceName } from "../../components/kube/ownership";
import { objectId, refOf } from "../../components/core/plan/names";
import { BULK_THRESHOLD, passesFor, unitsOf } from "../../stacks/automation/passes";
import { needsCheckpoint, objectOf, State } from "../../stacks/automation/state";
import { planOf, stepsOf } from "../support/plan";

const VALUES = { makes: "values", checkpoints: true } as const;
const resource = (type, name, more = {}) => ({ urn: `urn:pulumi:unit::test::${type}::${name}`, type, ...more });

function storedStep({ manifest, namespace, name }) {
  if (!manifest) return resource("kubernetes:helm.sh/v3:Release", `slipway/Release/${namespace}/${name}`);
  const { apiVersion, kind } = manifest;
  const type = `kubernetes:${apiVersion === "v1" ? "core/v1" : apiVersion}:${kind}`;
  return resource(type, resourceName("slipway", refOf(manifest)), { custom: true });
}
const stored = (units) =>
  units.flatMap((unit) => [
    ...(unit.kind === "namespace" ? [] : [resource(`slipway:index:${unit.component}`, `slipway/${unit.name}`)]),
    ...unit.steps.map(storedStep),
  ]);

const settings = (name, more = {}) => ({
  type: "manifests",
  namespace: "apps",
  yaml: JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata: { name } }),
  ...more,
});
const chart = (more = {}) => ({ type: "helm", chart: "oci://example.com/a", version: "1.0.0", ...more });
const many = (make, count = BULK_THRESHOLD) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`n${index}`, make(`n${index}`)]));
const keysOf = (units) => units.map(({ key, steps }) => (steps.length > 0 ? key : `(${key})`));

describe("the passes of a large deployment", () => {
  it("takes one ordinary pass for a few new objects, or when anything is to be deleted", () => {
    const plan = planOf({ workloads: many(settings) });
    assert.deepEqual(passesFor(plan, new State()), [VALUES, { makes: "all", checkpoints: false }]);
    assert.deepEqual(passesFor(plan, new State({ resources: stored(plan.units.slice(0, 2)) })), []);
    const removed = resource("slipway:index:Manifests", "slipway/manifests/apps/old");
    const renamed = stored(planOf({ workloads: { n0: settings("old") } }).units);
    for (const resources of [[removed], renamed]) assert.deepEqual(passesFor(plan, new State({ resources })), []);
  });

  it("records releases, all that they need, and what an output reads", () => {
    const plan = planOf({
      secrets: many(() => ({ namespaces: ["apps"], data: { word: "x" } }), 3),
      outputs: { word: "${secrets.n1.word}" },
      workloads: {
        first: settings("first"),
        web: chart({ dependsOn: ["first"], values: { word: "${secrets.n0.word}" } }),
        last: settings("last", { dependsOn: ["web"] }),
      },
    });
    assert.deepEqual(keysOf(unitsOf(VALUES, plan, new State())), ["apps", "web", "n0", "n1", "first", "web"]);
  });

  it("records generated values before their Secrets, and many of them in a pass that reaches no cluster", () => {
    const plan = planOf({ secrets: many(() => ({ namespaces: ["apps"], data: { a: { generate: {} }, b: "x" } })) });
    const passes = passesFor(plan, new State());
    assert.deepEqual(
      passes.map(({ makes, checkpoints }) => `${makes} ${checkpoints}`),
      ["core true", "values false", "all false"],
    );
    assert.deepEqual(unitsOf(passes[0], plan, new State()), []);
    assert.deepEqual(
      unitsOf(passes[1], plan, new State()).map(({ steps, secretValues }) => [steps, Object.keys(secretValues)]),
      Array(BULK_THRESHOLD).fill([[], ["a"]]),
    );
  });

  it("never leaves out what the state holds, a release, or what a step follows", () => {
    const workload = fc.record({
      isChart: fc.boolean(),
      follows: fc.nat(),
      reads: fc.boolean(),
      isThere: fc.boolean(),
    });
    const property = fc.property(fc.array(workload, { minLength: 1, maxLength: 8 }), (list) => {
      const workloads = list.map(({ isChart, follows, reads }, index) => {
        const more = { dependsOn: follows % 9 < index ? [`n${follows % 9}`] : [] };
        const values = reads ? { word: `\${secrets.n${index}.word}` } : {};
        return [`n${index}`, isChart ? chart({ ...more, values }) : settings(`n${index}`, more)];
      });
      const secrets = many(() => ({ namespaces: ["apps"], data: { word: { generate: {} } } }), list.length);
      const plan = planOf({ secrets, workloads: Object.fromEntries(workloads) });
      const there = plan.units.filter(({ key }) => list[Number(key.slice(1))]?.isThere);

      for (const makes of ["core", "values"] as const) {
        const units = unitsOf({ makes, checkpoints: true }, plan, new State({ resources: stored(there) }));
        const made = new Set(stepsOf({ units }).map(({ id }) => id));
        const wanted = [
          ...stepsOf({ units: there }).map(({ id }) => id),
          ...stepsOf(plan).flatMap(({ id, type }) => (type === "object" ? [] : [id])),
          ...stepsOf({ units }).flatMap(({ after }) => after),
        ];
        assert.deepEqual(
          wanted.filter((id) => !made.has(id)),
          [],
        );
      }
    });
    fc.assert(property, { seed: 8, numRuns: 60 });
  });
});

describe("what is in the state", () => {
  it("tells objects from what only the state can find", () => {
    const role = resource("kubernetes:rbac.authorization.k8s.io/v1:ClusterRole", "slipway/ClusterRole/a::b");
    assert.equal(objectId(objectOf(role)), "ClusterRole.rbac.authorization.k8s.io/a::b");
    const types = [role.type, "kubernetes:helm.sh/v3:Release", "aws:s3/bucket:Bucket", "pulumi:index:Stash"];
    assert.deepEqual(
      types.map((type) => needsCheckpoint(resource(type, "slipway/Kind/name", { custom: true }))),
      [false, true, true, false],
    );
  });
});
