import assert from "node:assert/strict";
import { V1, OIDC, REGISTRIES, FLOW, CLUSTER, config, plan, decode } from "../support/nifi";
import { assertRefused, errorsOf, objectOf, precedes, stepOf } from "../support/plan";

describe("what lives in a NiFi", () => {
  const FULL = {
    login: OIDC,
    users: { ann: { identity: "ann@example.com", policies: [{ resource: "/flow", action: "read" }] } },
    groups: {
      ops: {
        members: ["ann"],
        policies: [
          { resource: "/data", action: "write" },
          { resource: "/policies", action: "read", component: "processors/1a" },
        ],
      },
    },
    registries: REGISTRIES,
    parameterContexts: { common: {} },
    flows: {
      orders: {
        ...FLOW,
        parameterContext: "common",
        parameters: { "batch size": 500, url: "db://${secrets.app.db}@host" },
      },
    },
  };

  it("is deleted from flows down to cert-manager, and awaited by its id", () => {
    const made = plan(FULL);
    const inside = [
      "User/data/ingest-user-ann",
      "UserGroup/data/ingest-ops",
      "RegistryClient/data/ingest-main",
      "ParameterContext/data/ingest-orders",
    ].map((id) => `Nifi${id}`);
    const flow = "NifiDataflow/data/ingest-orders";
    const order = [
      "Release/cert-manager/cert-manager",
      "Release/nifikop/nifikop",
      "Secret/data/ingest-orders-parameters",
      CLUSTER,
      ...inside,
      flow,
    ];
    order.slice(1).forEach((id, index) => assert.ok(precedes(made, order[index], id), id));
    assert.ok(precedes(made, "NifiParameterContext/data/ingest-common", inside.at(-1)));
    for (const id of inside) assert.equal(stepOf(made, id).ready, "jsonpath={.status.id}");
    assert.equal(stepOf(made, flow).ready, "jsonpath={.status.processGroupID}");
  });

  it("writes registries as v2alpha1 (trap 4)", () => {
    const { apiVersion, spec } = objectOf(plan(FULL), "NifiRegistryClient/data/ingest-main");
    assert.deepEqual(
      [apiVersion, spec.registryClientConfig],
      ["nifi.konpyutaika.com/v2alpha1", { uri: REGISTRIES.main.url }],
    );
  });

  it("reads Git with a token by reference, on NiFi 2 and at a commit", () => {
    const registries = { main: { type: "gitlab", repository: "acme/data/flows", token: "${secrets.app.db}" } };
    const made = plan({ registries });
    const { repositoryNamespace, accessTokenSecretRef } = objectOf(made, "NifiRegistryClient/data/ingest-main").spec
      .gitlabConfig;
    assert.deepEqual(
      [repositoryNamespace, accessTokenSecretRef],
      ["acme/data", { name: "app", namespace: "data", data: "db" }],
    );
    assert.ok(precedes(made, "Secret/data/app", "NifiRegistryClient/data/ingest-main"));
    assertRefused(config({ ...V1, registries, flows: { a: FLOW } }), [
      /type: needs NiFi 2/,
      /version: must be a commit/,
    ]);
    assertRefused(
      config({ registries: REGISTRIES, flows: { a: { ...FLOW, version: "3" } } }),
      /version: must be a number/,
    );
  });

  it("puts just the secret parameters in a Secret, and takes over no context", () => {
    const made = plan(FULL);
    const ref = (name) => ({ name, namespace: "data" });
    assert.deepEqual(objectOf(made, "NifiParameterContext/data/ingest-orders").spec, {
      clusterRef: ref("ingest"),
      parameters: [{ name: "batch size", value: "500" }],
      secretRefs: [ref("ingest-orders-parameters")],
      inheritedParameterContexts: [ref("ingest-common")],
      disableTakeOver: true,
    });
    const { url, ...others } = objectOf(made, "Secret/data/ingest-orders-parameters").data;
    assert.deepEqual([decode(url), others], ["db://unknown-app-db@host", {}]);
    assert.deepEqual(objectOf(made, "NifiDataflow/data/ingest-orders").spec.parameterContextRef, ref("ingest-orders"));
    assert.deepEqual(objectOf(made, "NifiParameterContext/data/ingest-common").spec.parameters, []);
    assertRefused(
      config({ parameterContexts: { a: { parameters: { "a b": "${secrets.app.db}" } } } }),
      /is sensitive, so its name/,
    );
  });

  it("gives a flow without parameters the shared context, or none", () => {
    const contextOf = (more) =>
      objectOf(plan({ ...FULL, flows: { a: { ...FLOW, ...more } } }), "NifiDataflow/data/ingest-a").spec
        .parameterContextRef?.name;
    assert.deepEqual([contextOf({ parameterContext: "common" }), contextOf({})], ["ingest-common", undefined]);
    assert.match(
      errorsOf(() => contextOf({ parameterContext: "comon" })).join(),
      /no parameter context "comon"; did you mean/,
    );
  });

  it("makes people without certificates, with policies of the right type", () => {
    const made = plan(FULL);
    const { createCert, accessPolicies } = objectOf(made, "NifiUser/data/ingest-user-ann").spec;
    assert.deepEqual([createCert, accessPolicies], [false, [{ type: "global", resource: "/flow", action: "read" }]]);
    const group = objectOf(made, "NifiUserGroup/data/ingest-ops").spec;
    assert.deepEqual([group.identity, group.usersRef[0].name], ["ops", "ingest-user-ann"]);
    assert.deepEqual(group.accessPolicies, [
      { type: "component", resource: "/data", action: "write", componentType: "process-groups" },
      { type: "component", resource: "/policies", action: "read", componentType: "processors", componentId: "1a" },
    ]);
    const [admin] = objectOf(made, CLUSTER).spec.managedAdminUsers;
    assert.equal(admin.identity, OIDC.admins[0]);
    assert.match(admin.name, /^[a-z0-9-]+$/);
  });

  it("refuses a user named twice, an unknown member and a policy that cannot apply", () => {
    const policies = [
      { resource: "/flow", action: "read", component: "processors/1" },
      { resource: "/data-transfer", action: "read" },
    ];
    assertRefused(
      config({
        login: OIDC,
        users: { ann: { identity: OIDC.admins[0], policies } },
        groups: { ops: { members: ["anne"] } },
      }),
      [
        /ann.identity: .*a second time/,
        /no user "anne"; did you mean/,
        /component: has no effect/,
        /component: must be a port/,
      ],
    );
  });
});
