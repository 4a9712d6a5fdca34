import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { controllerStatements } from "../../components/operators/aws-load-balancer-controller/policy";
import { stableJson, valueAt } from "../../components/core/config/values";
import { deployed, FOUND, ISSUER, NEW, tenant, useTenant } from "../support/eks";
import { revealed } from "../support/mocks";
import { assertRefused, objectOf, planOf, precedes, stepOf, stepsOf } from "../support/plan";
import { assertAsUpstream, upstreamFile, upstreamYaml } from "../support/upstream";

const POLICY = "arn:aws:iam::aws:policy/AmazonRoute53FullAccess";
const STATEMENT = { Effect: "Allow", Action: ["s3:ListBucket"], Resource: "arn:aws:s3:::state" };
const GRANT = tenant({ grants: [{ policyArns: [POLICY], statements: [STATEMENT] }] });
const statementsOf = (text) => JSON.parse(text).Statement;

for (const [which, cluster, provider, clusterArn] of [
  ["new", NEW, "p/OpenIdConnectProvider/cluster-arn", "p/Cluster/cluster-arn"],
  ["found", FOUND, "found-provider-arn", "found-cluster-arn"],
]) {
  describe(`an account's role on a ${which} EKS cluster, under mocks`, () => {
    useTenant();
    it("trusts just that account, and has its rights before the account exists", async () => {
      const resources = await deployed(cluster, GRANT);
      assert.deepEqual(statementsOf(resources.named("Role/account/shop/app").inputs.assumeRolePolicy), [
        {
          Effect: "Allow",
          Principal: { Federated: provider },
          Action: ["sts:AssumeRoleWithWebIdentity"],
          Condition: {
            StringEquals: {
              [`${ISSUER}:sub`]: "system:serviceaccount:shop:app",
              [`${ISSUER}:aud`]: "sts.amazonaws.com",
            },
          },
        },
      ]);
      const account = resources.named("ServiceAccount/shop/app");
      assert.equal(account.inputs.metadata.annotations["eks.amazonaws.com/role-arn"], "p/Role/account/shop/app-arn");
      const attached = resources.named("account/shop/app/aws:policy/AmazonRoute53FullAccess");
      const inline = resources.named("RolePolicy/account/shop/app/1");
      assert.deepEqual(attached.inputs, { role: "p/Role/account/shop/app-name", policyArn: POLICY });
      assert.deepEqual([inline.inputs.role, statementsOf(inline.inputs.policy)], [attached.inputs.role, [STATEMENT]]);
      assert.ok(resources.follows(account, attached) && resources.follows(account, inline));
    });

    it("is associated before any pod is admitted, with Pod Identity", async () => {
      const resources = await deployed({ ...cluster, workloadIdentity: "pod-identity" }, GRANT);
      const association = resources.named("PodIdentityAssociation/account/shop/app");
      assert.deepEqual(association.inputs, {
        clusterName: cluster.name,
        namespace: "shop",
        serviceAccount: "app",
        roleArn: "p/Role/account/shop/app-arn",
      });
      const [trust] = statementsOf(resources.named("Role/account/shop/app").inputs.assumeRolePolicy);
      assert.deepEqual(trust.Principal, { Service: "pods.eks.amazonaws.com" });
      assert.deepEqual(Object.values(trust.Condition.StringEquals), [clusterArn, "shop", "app"]);
      assert.ok(resources.follows(resources.named("ServiceAccount/shop/app"), association));
      const hasAgent = cluster.create
        ? resources.follows(association, resources.named("Addon/eks-pod-identity-agent"))
        : resources.calls.some(({ name, inputs }) => name === "getAddon" && /identity-agent/.test(inputs.addonName));
      assert.ok(hasAgent);
    });
  });
}

describe("grants on EKS", () => {
  useTenant();
  const kindsOf = (grants) =>
    stepsOf(planOf({ cluster: FOUND, ...tenant({ grants }) })).flatMap(({ token }) => token?.match(/:Role\w*/) ?? []);

  it("join in one role, with each policy attached once", () => {
    const grant = { policyArns: [POLICY, POLICY], statements: [STATEMENT] };
    assert.deepEqual(kindsOf([grant, grant]), [":Role", ":RolePolicyAttachment", ":RolePolicy", ":RolePolicy"]);
  });

  it("make no role for no rights", () => assert.deepEqual(kindsOf([{ policyArns: [] }]), []));
});

describe("the AWS Load Balancer Controller", () => {
  useTenant();
  const NAME = "aws-load-balancer-controller";
  const RELEASE = `Release/kube-system/${NAME}`;
  const ALB = tenant({ ingress: { host: "shop.example.com", className: "alb" } });
  const hasRelease = (config) => stepsOf(planOf(config)).some(({ type }) => type === "release");

  it("has exactly upstream's rights", async () => {
    const sorted = (_, item) => (Array.isArray(item) ? [...item].sort() : item);
    const rightsIn = (statements) =>
      statements
        .flatMap(({ Action, Resource, ...rest }) =>
          Action.flatMap((action) =>
            [Resource]
              .flat()
              .map((resource) => stableJson([action, resource, JSON.parse(JSON.stringify(rest), sorted)])),
          ),
        )
        .sort();
    const [path, ours] = [`${NAME}/iam_policy.json`, rightsIn(controllerStatements("aws"))];
    await assertAsUpstream(path, ours, async () =>
      assert.deepEqual(ours, rightsIn(statementsOf(readFileSync(await upstreamFile(path), "utf8")))),
    );
  });

  it("pins upstream's chart, and sets only values that it has", async () => {
    const [chart, theirs] = await Promise.all(["Chart", "values"].map((file) => upstreamYaml(`${NAME}/${file}.yaml`)));
    const plan = planOf({ cluster: FOUND, ...ALB });
    const [{ name, version }, ours] = [stepOf(plan, RELEASE).chart, objectOf(plan, RELEASE)];
    assert.deepEqual([name, version, ours.image.repository], [chart.name, chart.version, theirs.image.repository]);
    const inner = Object.keys(ours.serviceAccount).map((key) => ["serviceAccount", key]);
    for (const path of [...Object.keys(ours).map((key) => [key]), ...inner])
      assert.notEqual(valueAt(theirs, path), undefined, path.join("."));
  });

  it("is told its region and VPC, spares other Services, and keeps its certificate", async () => {
    const resources = await deployed(FOUND, ALB);
    const { image, ...values } = revealed(resources.named(RELEASE).inputs.values);
    assert.deepEqual(values, {
      clusterName: "data",
      region: "eu-central-1",
      vpcId: "vpc-found",
      serviceAccount: {
        name: NAME,
        annotations: { "eks.amazonaws.com/role-arn": `p/Role/account/kube-system/${NAME}-arn` },
      },
      enableServiceMutatorWebhook: false,
      keepTLSSecret: true,
    });
  });

  it("outlives each ingress, with all that it needs to remove a load balancer", async () => {
    const resources = await deployed(NEW, ALB);
    const release = resources.named(RELEASE);
    assert.ok(resources.follows(resources.named("Ingress/shop/app"), release));
    const needed = [...resources].filter(({ type }) =>
      /^aws:.*:(Role\w*|Addon|NodeGroup|Route\w*|Access\w+|OpenId\w+)$/.test(type),
    );
    assert.ok(needed.includes(resources.named(`RolePolicy/account/kube-system/${NAME}/1`)));
    for (const one of needed) assert.ok(resources.follows(release, one), one.name);
  });

  it("names no other partition than the account's, anywhere", async () => {
    const resources = await deployed({ ...NEW, admins: ["arn:aws-cn:iam::111122223333:role/a"] }, ALB, {
      partition: "aws-cn",
    });
    const partitions = JSON.stringify([...resources].map(({ inputs }) => inputs)).match(/arn:aws[-\w]*/g);
    assert.deepEqual([...new Set(partitions)], ["arn:aws-cn"]);
  });

  it("comes only with an alb ingress on EKS", () => {
    assert.ok(!hasRelease({ cluster: FOUND, ...tenant({ ingress: { host: "shop.example.com" } }) }));
    assert.ok(!hasRelease(ALB));
    assert.equal(objectOf(planOf(ALB), "Ingress/shop/app").spec.ingressClassName, "alb");
  });

  it("gets no role when it is there already", () => {
    const plan = planOf({ cluster: FOUND, ...ALB, operators: { [NAME]: { install: false } } });
    assert.ok(!stepsOf(plan).some(({ type, token }) => type === "release" || token?.startsWith("aws:iam")));
  });

  it("can be installed elsewhere, with the user's own values", () => {
    const install = (values) => ({ ...ALB, operators: { [NAME]: { install: true, values } } });
    assertRefused(install({}), /values.clusterName: is required/);
    assert.ok(precedes(planOf(install({ clusterName: "mine" })), RELEASE, "Ingress/shop/app"));
    assertRefused({ cluster: FOUND, ...install({ serviceAccount: { name: "a" } }) }, /is set by Slipway/);
  });
});
