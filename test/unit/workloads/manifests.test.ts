import assert from "node:assert/strict";
import { assertRefused, objectOf, planOf, precedes, stepOf, warningsOf } from "../../support/plan";

const vars = { port: 8080, text: 'a: "b"\n---\n${x' };
const secrets = { db: { data: { password: "marker" } } };
const configOf = (...documents) => ({
  vars,
  secrets,
  workloads: { app: { type: "manifests", yaml: documents.join("\n---\n") } },
});
const object = (kind, body = "", apiVersion = "v1") =>
  `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: { name: a }\n${body}`;
const deployment = (pod) =>
  object("Deployment", `spec: { replicas: "\${vars.port}", template: { spec: ${pod} } }`, "apps/v1");

describe("a manifests workload", () => {
  it("keeps a substituted value as text, never as YAML", () => {
    assert.equal(
      objectOf(planOf(configOf(object("ConfigMap", "data:\n  a: ${vars.text}"))), "ConfigMap/app/a").data.a,
      vars.text,
    );
  });

  it("makes text of a referenced number where Kubernetes takes only text", () => {
    const plan = planOf(
      configOf(
        object("ConfigMap", 'data: { a: "${vars.port}" }'),
        deployment('{ containers: [{ env: [{ name: P, value: "${vars.port}" }] }] }'),
      ),
    );
    const { spec } = objectOf(plan, "Deployment/app/a");
    assert.deepEqual(
      [objectOf(plan, "ConfigMap/app/a").data.a, spec.template.spec.containers[0].env[0].value, spec.replicas],
      ["8080", "8080", 8080],
    );
  });

  it("passes a secret to a pod by reference, and restarts it on a change", () => {
    const plan = planOf(
      configOf(deployment('{ containers: [{ env: [{ name: P, value: "${secrets.db.password}" }] }] }')),
    );
    const { template } = objectOf(plan, "Deployment/app/a").spec;
    assert.deepEqual(template.spec.containers[0].env, [
      { name: "P", valueFrom: { secretKeyRef: { name: "db", key: "password" } } },
    ]);
    assert.ok(template.metadata.annotations["slipway/revision"]);
  });

  for (const volume of ["secret: { secretName: db }", "projected: { sources: [{ secret: { name: db } }] }"]) {
    it(`places the secret of ${volume}`, () => {
      assert.ok(
        precedes(planOf(configOf(deployment(`{ volumes: [{ ${volume} }] }`))), "Secret/app/db", "Deployment/app/a"),
      );
    });
  }

  it("tells a custom kind from a built-in one of the same name, and orders by kind", () => {
    const plan = planOf(
      configOf(
        object("Node", "", "longhorn.io/v1beta2"),
        deployment("{}"),
        object("ClusterRole", "", "rbac.authorization.k8s.io/v1"),
      ),
    );
    assert.ok(precedes(plan, "ClusterRole/a", "Deployment/app/a") && precedes(plan, "Deployment/app/a", "Node/app/a"));
  });

  it("reads a List, an octal mode and an exported object", () => {
    const plan = planOf(
      configOf(
        "kind: List\nitems:\n- { apiVersion: v1, kind: Pod, metadata: { name: a, uid: x }, mode: 0644, status: {} }",
      ),
    );
    const { mode, status, metadata } = objectOf(plan, "Pod/app/a");
    assert.deepEqual([mode, status, metadata.uid], [420, undefined, undefined]);
  });

  it("warns of a file without objects", () => {
    assert.match(
      warningsOf(planOf({ workloads: { app: { type: "manifests", files: ["*.yaml"] } } }, { "a.yaml": "# none" })),
      /a.yaml holds no objects/,
    );
  });

  for (const [title, yaml, expected] of [
    ["a secret in a ConfigMap", object("ConfigMap", "data:\n  a: ${secrets.db.password}"), /secret in clear/],
    ["a number in a Secret", object("Secret", "stringData: { pin: 0123 }"), /stringData.pin: is read as a number/],
    ["a Secret's data that is not base64", object("Secret", "data: { a: marker! }"), /^(?!.*marker).*not base64/],
    [
      "a value that YAML takes for a tag",
      object("Secret", "stringData:\n  a: !marker"),
      /^(?!.*marker).*makes it a tag/,
    ],
    ["an alias inside itself", object("Pod", "spec: &a { b: *a }"), /inside what it refers to/],
    ["an object that comes twice", `${object("Pod")}---\n${object("Pod")}`, /twice/],
    ["a misspelt Secret", object("SECRET"), /did you mean "Secret"/],
    ["a kind without its group", object("Deployment"), /as in apps\/v1/],
    ["no objects", "# none", /has no objects/],
  ]) {
    it(`refuses ${title}`, () => assertRefused(configOf(yaml), expected));
  }
});

describe("a helm workload", () => {
  const helm = (settings) => ({ secrets, workloads: { app: { type: "helm", ...settings } } });
  const releaseOf = (settings, files?) => stepOf(planOf(helm(settings), files), "Release/app/app");
  const repository = "https://charts.example.com";

  it("takes a chart from a repository, OCI or a folder", () => {
    const { chart, atomic, timeoutSeconds } = releaseOf({
      chart: "web",
      repository,
      version: "1.0.0",
      atomic: true,
      timeout: "1m30s",
    });
    assert.deepEqual([chart, atomic, timeoutSeconds], [{ repository, name: "web", version: "1.0.0" }, true, 90]);
    assert.deepEqual(releaseOf({ chart: "oci://r.example.com/c/web", version: "1" }).chart, {
      repository: "oci://r.example.com/c",
      name: "web",
      version: "1",
    });
    assert.match(releaseOf({ chart: "./web" }, { "web/Chart.yaml": "" }).chart.path, /^\/.*\/web$/);
  });

  it("follows the secrets in its values, and warns without a version", () => {
    const plan = planOf(helm({ chart: "web", repository, values: { password: "${secrets.db.password}" } }));
    assert.ok(precedes(plan, "Secret/app/db", "Release/app/app"));
    assert.match(warningsOf(plan), /pin one/);
  });

  it("refuses what would have no effect", () => {
    assertRefused(helm({ chart: "./none" }), /there is no chart/);
    assertRefused(helm({ chart: "acme/web", repository }), /bare name/);
    assertRefused(helm({ chart: `${repository}/web.tgz`, version: "1" }), /version: has no effect/);
    assertRefused(helm({ chart: "web", repository, patches: { Pod: {} } }), /cannot reach inside/);
  });
});
