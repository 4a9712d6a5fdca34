import assert from "node:assert/strict";
import { CLUSTER, config, plan } from "../support/nifi";
import { assertRefused, objectOf, planOf, precedes, stepOf, stepsOf } from "../support/plan";

describe("the operator nifikop", () => {
  const RELEASE = "Release/nifikop/nifikop";
  const withOperator = (nifikop, settings = {}) => config(settings, { operators: { nifikop } });

  it("watches its own namespace, each NiFi's and those listed, all made before it (trap 1)", () => {
    const made = planOf(withOperator({ watchNamespaces: ["team", "data"] }));
    assert.deepEqual(objectOf(made, RELEASE).namespaces, ["data", "nifikop", "team"]);
    for (const name of ["data", "nifikop", "team"]) assert.ok(precedes(made, `Namespace/${name}`, RELEASE), name);
    assertRefused(withOperator({ values: { namespaces: [] } }), /values.namespaces: .*watchNamespaces/);
  });

  it("can be installed alone, after cert-manager", () => {
    const made = planOf({ operators: { nifikop: { install: true, watchNamespaces: ["team"] } } });
    assert.deepEqual(objectOf(made, RELEASE).namespaces, ["nifikop", "team"]);
    assert.ok(precedes(made, "Release/cert-manager/cert-manager", RELEASE));
  });

  it("runs without the webhook (trap 2)", () => {
    const { webhook, certManager } = objectOf(plan(), RELEASE);
    assert.deepEqual([webhook, certManager], [{ enabled: false }, { enabled: true }]);
    assertRefused(withOperator({ values: { webhook: { enabled: true }, certManager: { enabled: false } } }), [
      /values.webhook.enabled: /,
      /values.certManager.enabled: /,
    ]);
  });

  it("keeps the account that the chart binds (trap 3)", () => {
    assert.equal(objectOf(plan(), RELEASE).serviceAccount, undefined);
    assertRefused(withOperator({ values: { serviceAccount: { name: "mine" } } }), /serviceAccount.name: .*no rights/);
  });

  it("refuses a version whose CRDs would drop fields", () => {
    assertRefused(withOperator({ version: "1.16.0" }), /version: .*1.17.0 or later/);
    assert.equal(stepOf(planOf(withOperator({ version: "1.18.0" })), RELEASE).chart.version, "1.18.0");
  });

  it("when borrowed, installs nothing and must watch the namespace", () => {
    const expected = (made) =>
      made.units.find(({ id }) => id === "workload ingest").expectations.map(({ object, soft }) => [object.name, soft]);
    const made = planOf(withOperator({ install: false }));
    assert.deepEqual(
      stepsOf(made).filter(({ type }) => type === "release"),
      [],
    );
    assert.deepEqual(expected(made), [
      ["nifikop", false],
      ["certificates.cert-manager.io", false],
    ]);
    const vouched = withOperator({ install: false, watchNamespaces: ["data"] }, { tls: false });
    assert.deepEqual(expected(planOf(vouched)), [["nifikop", true]]);
  });

  it("takes its image and NiFi's from the mirror", () => {
    const made = plan({}, { mirror: { images: "mirror.example.com" } });
    assert.equal(objectOf(made, RELEASE).image.repository, "mirror.example.com/konpyutaika/docker-images/nifikop");
    assert.equal(objectOf(made, CLUSTER).spec.clusterImage, "mirror.example.com/apache/nifi:2.6.0");
  });
});
