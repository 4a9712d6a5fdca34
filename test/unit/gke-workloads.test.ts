import assert from "node:assert/strict";
import { z } from "zod";
import { registerWorkload, workloadSchema } from "../../components";
import { catalog } from "../../components/catalog";
import { evaluate } from "../../components/core/config/derive";
import { replaceDeferred, valueAt } from "../../components/core/config/values";
import { deploy, DNS_NAME, FOUND, LIVE, NEW, nodesWith, serverOf } from "../support/gke";
import { assertRefused, errorsOf, objectOf, planOf, stepOf } from "../support/plan";

describe("GKE, for workloads", function () {
  this.timeout(120_000);
  before(() =>
    registerWorkload({
      name: "gke-robot",
      component: "GkeRobot",
      schema: workloadSchema.extend({ grant: z.any() }),
      plan({ name, namespace, spec }, context) {
        const annotations = context.grant("robot", spec.grant, context.at("grant"));
        context.add({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace, annotations } });
        return { summary: "an account" };
      },
    }),
  );
  after(() => catalog.workloads.delete("gke-robot"));
  const buckets = [{ key: "state", name: "ab12-state", role: "roles/storage.objectAdmin" }];
  const robot = { type: "gke-robot", namespace: "infra", grant: { gcp: { projectRoles: ["roles/viewer"], buckets } } };

  /** What a placeholder comes to when the look-up gives `live`. */
  const given = (live, value) =>
    replaceDeferred(value, ({ source }) =>
      source.type === "derived" ? evaluate(source, given(live, source.from)) : valueAt(live, source.keys),
    );

  for (const [kind, cluster] of Object.entries({ new: NEW, found: FOUND })) {
    it(`gives an account its roles on a ${kind} cluster, before the account and until after it`, async () => {
      const all = await deploy(cluster, { robot });
      const email = "robot-infra-a1d35a62@acme.iam.gserviceaccount.com";
      const member = `serviceAccount:${email}`;
      const account = all.named("ServiceAccount/infra/robot");
      const grants = ["", "/roles/viewer", "/state/roles/storage.objectAdmin"].map((end) =>
        all.named(`identity/infra/robot${end}`, "IAMMember"),
      );
      assert.equal(account.inputs.metadata.annotations["iam.gke.io/gcp-service-account"], email);
      assert.deepEqual(
        grants.map(({ inputs }) => inputs),
        [
          {
            serviceAccountId: `projects/acme/serviceAccounts/${email}`,
            role: "roles/iam.workloadIdentityUser",
            member: "serviceAccount:acme.svc.id.goog[infra/robot]",
          },
          { project: "acme", role: "roles/viewer", member },
          { bucket: "ab12-state", role: "roles/storage.objectAdmin", member },
        ],
      );
      for (const grant of [...grants, all.named("iamcredentials.googleapis.com")])
        assert.ok(all.follows(account, grant), grant.name);
      if (cluster.create) assert.ok(all.follows(grants[0], all.named("Cluster/gke")), "the pool needs the cluster");
    });
  }

  it("makes a grant once for two workloads that share an account", async () => {
    const all = await deploy(FOUND, { a: robot, b: robot });
    assert.ok(all.follows(all.named("ServiceAccount/infra/b"), all.named("identity/infra/robot/roles/viewer")));
  });

  it("refuses an identity in AWS", () => {
    const workloads = { robot: { ...robot, grant: { aws: { policyArns: [] } } } };
    assertRefused({ cluster: FOUND, workloads }, /workloads.robot.grant: asks for an identity in AWS/);
  });

  it("makes nothing in Google Cloud for a found cluster, and pins it", async () => {
    const all = await deploy(FOUND);
    assert.doesNotMatch([...all].map(({ type }) => type).join(), /gcp:/);
    assert.deepEqual(serverOf(all), { server: "https://198.51.100.1", "certificate-authority-data": "Q0E=" });
    assert.equal(all.named("cluster-uid").type, "pulumi:index:Stash");
  });

  it("picks a found cluster's endpoint, without its authority for a DNS name", () => {
    const reached = (endpoint, live = {}) =>
      JSON.parse(given({ ...LIVE, ...live }, planOf({ cluster: { ...FOUND, endpoint } }).access.kubeconfig)).clusters[0]
        .cluster;
    assert.deepEqual(reached("dns"), { server: `https://${DNS_NAME}` });
    assert.deepEqual(reached(undefined, { endpoint: DNS_NAME }), { server: `https://${DNS_NAME}` });
    assert.equal(reached("private").server, "https://10.0.0.2");
    assert.equal(reached("public", { privateClusterConfigs: [] }).server, "https://198.51.100.1");
    const closed = {
      dns: { controlPlaneEndpointsConfigs: [{ dnsEndpointConfigs: [{ endpoint: DNS_NAME }] }] },
      private: { privateClusterConfigs: [] },
      public: { privateClusterConfigs: [{ enablePrivateEndpoint: true, publicEndpoint: "198.51.100.1" }] },
    };
    for (const [endpoint, live] of Object.entries(closed))
      assert.match(errorsOf(() => reached(endpoint, live))[0], RegExp(`cluster.endpoint: main has no ${endpoint} `));
  });

  it("refuses to bind an account where a found cluster could not honour it", () => {
    const plan = planOf({ cluster: FOUND, workloads: { robot } });
    const { member } = stepOf(plan, "gcp:serviceaccount/iAMMember:IAMMember/identity/infra/robot").inputs;
    const errorWith = (live) => errorsOf(() => given({ ...LIVE, ...live }, member))[0];
    assert.match(errorWith({ workloadIdentityConfigs: [] }), /main has no Workload Identity.*--workload-pool/);
    assert.match(errorWith({ nodePools: nodesWith("GCE_METADATA") }), /no node pool of main runs GKE's metadata/);
  });

  it("has tofu-controller find its runners under Cloud DNS, unless told otherwise", () => {
    const setting = (settings) => {
      const plan = planOf({ cluster: FOUND, operators: { "tofu-controller": { install: true, ...settings } } });
      return objectOf(plan, "Release/flux-system/tofu-controller").usePodSubdomainResolution;
    };
    assert.deepEqual([setting({}), setting({ podSubdomains: false })], [true, false]);
  });
});
