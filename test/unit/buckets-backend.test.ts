// A Terraform run on one of `buckets`, and its identity in the cloud.
import assert from "node:assert/strict";
import { assertRefused, CLUSTER, objectOf, planOf, warningsOf } from "../support/plan";
import { AWS_KEY, deployed, EKS, GCS, GKE, HEX, only, S3 } from "./buckets-support";
import { kuptan, specOf, tofu } from "./terraform/support";

const NAME = `${HEX}-state`;
const backend = { bucket: "${buckets.state}" };
const POLICY = "arn:aws:iam::aws:policy/AmazonRoute53FullAccess";
const awsRole = "arn:aws:iam::111122223333:role/own";
const gcpAccount = "own@acme-test.iam.gserviceaccount.com";

const configOf = (cluster, state, settings = {}, others = {}) => ({
  cluster,
  buckets: { state },
  workloads: { run: tofu({ backend, ...settings }), ...others },
});
const hclOf = (resources) => only(resources, "Terraform").inputs.spec.backendConfig.customConfiguration;
const annotationsOf = (resources) => resources.named("ServiceAccount/infra/run-runner").inputs.metadata.annotations;
const statementsOf = (resources) => JSON.parse(only(resources, "RolePolicy").inputs.policy).Statement;

describe("A run on an S3 bucket, on EKS", () => {
  let resources;
  before(async () => (resources = await deployed(configOf(EKS, S3, { identity: { awsPolicies: [POLICY, POLICY] } }))));

  it("gets the bucket's name and region, encryption, and a lock, which is off unless asked for", () => {
    assert.equal(
      hclOf(resources),
      `backend "s3" {\n  bucket = "${NAME}"\n  key = "infra/run/terraform.tfstate"\n  region = "eu-central-1"\n  use_lockfile = true\n  encrypt = true\n}\n`,
    );
  });

  it("takes a role that reaches that bucket alone, and has the module's policies", () => {
    assert.deepEqual(statementsOf(resources), [
      { Effect: "Allow", Action: ["s3:ListBucket"], Resource: `arn:aws:s3:::${NAME}` },
      {
        Effect: "Allow",
        Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"],
        Resource: `arn:aws:s3:::${NAME}/*`,
      },
    ]);
    assert.equal(only(resources, "RolePolicyAttachment").inputs.policyArn, POLICY);
    const role = only(resources, "Role", "aws");
    assert.match(role.inputs.assumeRolePolicy, /system:serviceaccount:infra:run-runner"/);
    assert.equal(annotationsOf(resources)["eks.amazonaws.com/role-arn"], `${role.name}-arn`);
    assert.equal(only(resources, "Terraform").inputs.spec.serviceAccountName, "run-runner");
  });

  it("starts after the bucket's last setting and its own access, and so is destroyed before they go", () => {
    for (const type of ["BucketLifecycleConfiguration", "RolePolicy", "RolePolicyAttachment"])
      assert.ok(resources.follows(only(resources, "Terraform"), only(resources, type)), type);
  });

  it("names the bucket's key, which `encrypt` alone would override, and may use it and its lock table", async () => {
    const settings = { backend: { ...backend, type: "s3", lockTable: "locks" } };
    const keyed = await deployed(configOf(EKS, { ...S3, kmsKey: AWS_KEY }, settings));
    assert.match(hclOf(keyed), new RegExp(`dynamodb_table = "locks"[^]*kms_key_id = "${AWS_KEY}"`));
    assert.deepEqual(
      statementsOf(keyed)
        .slice(2)
        .map(({ Resource }) => Resource),
      [AWS_KEY, "arn:aws:dynamodb:eu-central-1:111122223333:table/locks"],
    );
  });

  it("gets no role where it brings its own credentials, which would win", async () => {
    for (const settings of [{ identity: { awsRole } }, { env: { AWS_ACCESS_KEY_ID: "id" } }]) {
      const own = await deployed(configOf(EKS, { ...S3, name: "acme-state" }, settings));
      assert.deepEqual(own.ofType("aws:iam/role:Role"), []);
    }
  });
});

describe("A run on a GCS bucket", () => {
  it("gets, on GKE, an account with the module's roles and that bucket alone, before it starts", async () => {
    const resources = await deployed(configOf(GKE, GCS, { identity: { gcpRoles: ["roles/dns.admin"] } }));
    assert.equal(hclOf(resources), `backend "gcs" {\n  bucket = "${NAME}"\n  prefix = "infra/run"\n}\n`);
    const member = "serviceAccount:runner@example.com";
    const [onBucket, onProject] = [
      only(resources, "BucketIAMMember"),
      only(resources, "IAMMember", "gcp(?=:projects)"),
    ];
    assert.deepEqual(onBucket.inputs, { bucket: NAME, role: "roles/storage.objectAdmin", member });
    assert.deepEqual(onProject.inputs, { project: "acme-test", role: "roles/dns.admin", member });
    assert.equal(annotationsOf(resources)["iam.gke.io/gcp-service-account"], "runner@example.com");
    for (const grant of [onBucket, onProject]) assert.ok(resources.follows(only(resources, "Terraform"), grant));
  });

  it("has the user's own account let into the bucket", async () => {
    const resources = await deployed(configOf(CLUSTER, GCS, { identity: { gcpAccount } }));
    const grant = only(resources, "BucketIAMMember");
    assert.deepEqual([grant.inputs.bucket, grant.inputs.member], [NAME, `serviceAccount:${gcpAccount}`]);
    assert.ok(resources.follows(only(resources, "Terraform"), grant));
  });
});

describe("A runner that Slipway can give no identity", () => {
  it("is refused with the ways to give it credentials, on a cluster in no cloud or in the other", () => {
    for (const cluster of [CLUSTER, GKE])
      assertRefused(configOf(cluster, S3), /backend\.bucket: .*AWS_ACCESS_KEY_ID .* `env`.*`identity\.awsRole`/);
    assertRefused(configOf(CLUSTER, GCS), /backend\.bucket: .*GOOGLE_CREDENTIALS in `env`.*`identity\.gcpAccount`/);
    assertRefused(configOf(EKS, GCS, { identity: { gcpAccount } }), /GOOGLE_CREDENTIALS in `env`, from a secret \(/);
  });

  it("is accepted with any of them, and told that they need access to a name that it cannot know", () => {
    const ways = [{ identity: { awsRole } }, { identity: { ambient: true } }, { env: { AWS_ACCESS_KEY_ID: "id" } }];
    for (const settings of ways) {
      assert.match(warningsOf(planOf(configOf(CLUSTER, S3, settings))), /gets no access to buckets\.state.*s3:Put/);
      assert.equal(warningsOf(planOf(configOf(CLUSTER, { ...S3, name: "acme-state" }, settings))), "");
    }
  });

  it("cannot have policies or roles, nor can one that signs in another way", () => {
    const on = (cluster, settings) => ({ cluster, workloads: { run: tofu(settings) } });
    const [awsPolicies, gcpRoles] = [[POLICY], ["roles/dns.admin"]];
    for (const cluster of [CLUSTER, GKE])
      assertRefused(on(cluster, { identity: { awsPolicies } }), /awsPolicies: needs `cluster.type: eks`/);
    for (const cluster of [CLUSTER, EKS])
      assertRefused(on(cluster, { identity: { gcpRoles } }), /gcpRoles: needs `cluster.type: gke`/);
    assertRefused(on(EKS, { identity: { awsPolicies, awsRole } }), /would go unused.*identity\.awsRole/);
    assertRefused(on(GKE, { identity: { gcpRoles }, env: { GOOGLE_CREDENTIALS: "{}" } }), /would go unused.*env\./);
    assertRefused(on(EKS, { identity: { awsPolicies: ["ReadOnlyAccess"] } }), /awsPolicies\[0\]: .* policy's ARN/);
    assertRefused(on(GKE, { identity: { gcpRoles: ["dns.admin"] } }), /gcpRoles\[0\]: .* role's full name/);
  });
});

describe("`backend` without `type`", () => {
  const refused = (given, expected, state = S3, cluster = EKS) =>
    assertRefused(configOf(cluster, state, { backend: given }), expected);

  it("asks for the type of a bucket that is not ours, and not for HCL", () => {
    refused({ bucket: "acme-state", region: "eu-central-1" }, /backend\.type: is required for a bucket .*: s3, gcs$/);
    refused({ bucket: "x-${buckets.state}" }, /backend\.type: is required for a bucket/);
    refused({}, /backend\.type: is required; use one of/);
    refused({ type: "s3", bucket: "acme-state" }, /backend\.region: is required/);
  });

  it("refuses what contradicts the bucket", () => {
    refused({ ...backend, type: "gcs" }, /backend\.type: is gcs, but buckets\.state is s3/);
    refused({ ...backend, region: "us-east-1" }, /backend\.region: follows from buckets\.state/);
    refused({ ...backend, prefix: "a" }, /backend\.prefix: is not for s3.*use `key`/);
    refused({ ...backend, key: "a" }, /backend\.key: is not for gcs.*use `prefix`/, GCS, GKE);
    refused({ ...backend, hcl: 'backend "http" {}' }, /backend\.bucket: excludes `hcl`/);
  });

  it("refuses two runs on one state, though the bucket's name is not known yet", () => {
    const settings = { backend: { ...backend, key: "same" } };
    assertRefused(configOf(EKS, S3, settings, { second: tofu(settings) }), /shares its state with workloads\.run/);
  });

  it("marks a move to another bucket as a change of state", () => {
    const markOf = (key) => {
      const run = tofu({ backend: { bucket: `\${buckets.${key}}` } });
      const plan = planOf({ cluster: EKS, buckets: { a: S3, b: S3 }, workloads: { run } });
      return objectOf(plan, "Terraform/infra/run").metadata.annotations["slipway/state"];
    };
    assert.notEqual(markOf("a"), markOf("b"));
  });
});

describe("A run on an S3-compatible store", () => {
  it("sends checksums only where they are required, unless `env` says otherwise", () => {
    const compatible = { type: "s3", bucket: "b", region: "r", endpoint: "https://minio.example.com" };
    const env = { AWS_RESPONSE_CHECKSUM_VALIDATION: "when_supported" };
    assert.deepEqual(specOf(tofu({ backend: compatible, env })).runnerPodTemplate.spec.env, [
      { name: "AWS_REQUEST_CHECKSUM_CALCULATION", value: "when_required" },
      { name: "AWS_RESPONSE_CHECKSUM_VALIDATION", value: "when_supported" },
    ]);
  });
});

describe("Runs on terraform-operator, which share a namespace's account", () => {
  const both = (cluster, state, second = kuptan({ backend })) => ({
    cluster,
    buckets: { state },
    workloads: { first: kuptan({ backend }), second },
  });

  it("must ask for the same access", () => {
    assertRefused(both(EKS, S3, kuptan()), /second: has another `identity` than workloads\.first, or another bucket/);
  });

  for (const [cluster, state, type] of [
    [EKS, S3, "RolePolicy"],
    [GKE, GCS, "BucketIAMMember"],
  ]) {
    it(`get it once on ${cluster.type}, and it belongs to neither`, async () => {
      const resources = await deployed(both(cluster, state));
      const grant = only(resources, type);
      assert.equal(grant.parent, resources.named("p", ":Cluster").urn);
      for (const run of ["first", "second"])
        assert.ok(resources.follows(resources.named(`Terraform/infra/${run}`), grant), run);
    });
  }
});
