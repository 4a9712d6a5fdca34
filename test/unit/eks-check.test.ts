import assert from "node:assert/strict";
import fc from "fast-check";
import { subnetRanges } from "../../components/cluster/eks/network";
import { contains, overlaps, parseRange } from "../../components/clouds/cidr";
import { evaluate } from "../../components/core/config/derive";
import { StandIns } from "../../components/core/plan/stand-ins";
import { planFile } from "../../stacks/load";
import { ADMIN, FOUND, NEW, tenant, useTenant } from "../support/eks";
import { assertRefused, errorsOf, folderOf, planOf, stepsOf, warningsOf } from "../support/plan";

const SEED = { seed: 5, numRuns: 50 };
const OWN = { vpcId: "vpc-01234567", subnetIds: ["subnet-0000000a", "subnet-0000000b"] };
const changed = (change) => ({ cluster: { ...NEW, ...change } });
const pool = (settings) => ({ nodePools: { general: {}, extra: settings } });
const cloudSteps = (change, type) => stepsOf(planOf(changed(change))).filter(({ token }) => token?.endsWith(type));

describe("EKS config", () => {
  useTenant();
  const refusals = {
    "a name of 101 characters": [{ name: "a".repeat(101) }, /cluster.name: .*at most 100/],
    "a name with a dot": [{ name: "a.b" }, /cluster.name: /],
    "a missing `create`": [{ create: undefined }, /cluster.create: is required/],
    "a number for a version": [{ version: 1.34 }, /cluster.version: .*put it in quotes/],
    "a version that has lost its zero": [{ version: "1.3" }, /cluster.version: /],
    "a patch version": [{ version: "1.34.1" }, /cluster.version: /],
    "no admin": [{ admins: undefined }, /cluster.admins: nobody/],
    "an account's number for an admin": [{ admins: [111122223333] }, /admins\[0\]: is read as a number/],
    "a session for an admin": [{ admins: ["arn:aws:sts::111122223333:assumed-role/a/b"] }, /not of a session/],
    "an admin twice": [{ admins: [ADMIN, ADMIN] }, /admins\[1\]: .* listed twice/],
    "a deployer who is no admin": [{ roleArn: `${ADMIN}2` }, /roleArn: .*add it to `admins`/],
    "no way in": [{ authorizedNetworks: undefined }, /authorizedNetworks: is not set, so there is no way in/],
    "a private endpoint for nobody": [{ endpoint: "private", authorizedNetworks: [] }, /only nodes could reach/],
    "a range that only Google routes": [
      { endpoint: "private", authorizedNetworks: ["240.0.0.0/8"] },
      /reserved in AWS/,
    ],
    "an autoscaler without a limit": [pool({ autoscaled: true }), /extra.max: is required with `autoscaled`/],
    "a taint's key of 64 characters": [pool({ taints: { [`a.b/${"c".repeat(60)}`]: {} } }), /too long for EKS/],
    "an address for a range": [{ authorizedNetworks: ["203.0.113.5"] }, /203.0.113.5\/32/],
    "a loopback range": [{ authorizedNetworks: ["127.0.0.1/32"] }, /is reserved/],
    "41 public ranges": [
      { authorizedNetworks: Array.from({ length: 41 }, (_, n) => `203.0.113.${n}/32`) },
      /more than the 40/,
    ],
    "no zones": [{ zones: undefined }, /zones: EKS needs two/],
    "one zone": [{ zones: ["eu-central-1a"] }, /zones: EKS needs two/],
    "a zone twice": [{ zones: ["eu-central-1a", "eu-central-1a"] }, /zones\[1\]: .* listed twice/],
    "zones of two regions": [{ zones: ["eu-central-1a", "eu-west-1b"] }, /zones\[1\]: is not in eu-central-1/],
    "a zone's id": [{ zones: ["eu-central-1a", "euc1-az2"] }, /zones\[1\]: .*a zone's name/],
    "a VPC above /16": [{ network: { cidr: "10.0.0.0/8" } }, /network.cidr: .*too large/],
    "a VPC too small to split": [{ network: { cidr: "10.0.0.0/24" } }, /network.cidr: .*too small/],
    "a reserved VPC": [{ network: { cidr: "169.254.0.0/16" } }, /network.cidr: is reserved/],
    "Services inside the VPC": [{ serviceCidr: "10.0.8.0/24" }, /serviceCidr: overlaps/],
    "public Services": [{ serviceCidr: "11.0.0.0/16" }, /serviceCidr: is not private/],
    "zones beside subnets": [{ network: OWN }, /zones: has no effect/],
    "one subnet": [{ zones: undefined, network: { ...OWN, subnetIds: ["subnet-0000000a"] } }, /subnetIds: .*two zones/],
    "a number for a VPC": [{ zones: undefined, network: { ...OWN, vpcId: 1234 } }, /vpcId: is read as a number/],
    "subnets without their VPC": [{ zones: undefined, network: { subnetIds: OWN.subnetIds } }, /vpcId: is required/],
    "a range for the user's VPC": [
      { zones: undefined, network: { ...OWN, cidr: "10.0.0.0/16" } },
      /cidr: has no effect/,
    ],
    "a pool's key of 37 characters": [{ nodePools: { ["a".repeat(37)]: {} } }, /at most 36/],
    "no pool": [{ nodePools: {} }, /no node to run on/],
    "only empty pools": [{ nodePools: { a: { min: 0 } } }, /no node to run on/],
    "only tainted pools": [{ nodePools: { a: { taints: { gpu: {} } } } }, /no node to run/],
    "max below min": [pool({ min: 3, max: 2 }), /extra.max: is less/],
    "Google's machine": [pool({ machineType: "e2-standard-4" }), /machineType: .*EC2 instance type/],
    "two processors in a pool": [pool({ machineType: ["m7g.large", "m7i.large"] }), /mixes Arm and x86/],
    "an image for another processor": [pool({ amiType: "AL2023_ARM_64_STANDARD" }), /another processor/],
    "a reserved label": [pool({ labels: { "eks.amazonaws.com/a": "b" } }), /keeps for itself/],
    "a rule without a source": [{ allow: [{ ports: [80] }] }, /allow\[0\].from: is required/],
    "a port that is none": [{ allow: [{ ports: [70000], from: ["10.0.0.0/8"] }] }, /ports\[0\]: is too large/],
    "a source that is none": [{ allow: [{ ports: [80], from: ["sg-web"] }] }, /from\[0\]: .*an id such as sg-/],
    "a retention that CloudWatch lacks": [{ logRetentionDays: 45 }, /logRetentionDays: .*30, 60/],
    "an unknown add-on": [{ addonVersions: { cordns: "v1.0.0-eksbuild.1" } }, /addonVersions.cordns: /],
  };
  for (const [what, [change, expected]] of Object.entries(refusals))
    it(`refuses ${what}`, () => assertRefused(changed(change), expected));

  it("refuses a new cluster's keys on a found one", () => {
    assertRefused({ cluster: { ...FOUND, version: "1.34" } }, /cluster.version: unknown key/);
  });

  it("refuses a policy's name for its ARN", () => {
    const grants = [{ policyArns: ["ReadOnlyAccess"] }];
    assertRefused({ cluster: FOUND, ...tenant({ grants }) }, /app.grants: .*not a policy's ARN/);
  });

  it("gives the line of each fault", () => {
    const lines = ["type: eks", "name: a", "create: true", 'version: "1.34"', "zones: [eu-west-1a]", "admins: []"];
    const folder = folderOf({ "Pulumi.a.yaml": ["config:\n  slipway:cluster:", ...lines].join("\n    ") });
    const errors = errorsOf(() => planFile(`${folder}/Pulumi.a.yaml`)).join("\n");
    assert.match(errors, /:7:.*cluster.zones/);
    assert.match(errors, /:8:.*cluster.admins/);
    assert.match(errors, /:2:.*cluster.authorizedNetworks/);
  });

  it("warns of a `max` that no autoscaler would reach", () => {
    const warnings = (settings) => warningsOf(planOf(changed(pool(settings))));
    assert.match(warnings({ min: 2, max: 6 }), /extra.max: has no effect.*stays at `min` \(2\)/);
    for (const settings of [{}, { min: 2, max: 2 }, { max: 6, autoscaled: true }]) assert.equal(warnings(settings), "");
  });

  it("warns of an API server that is open to all, and of more rules than a group takes", () => {
    assert.match(warningsOf(planOf(changed({ authorizedNetworks: ["0.0.0.0/0"] }))), /whole internet/);
    const ports = Array.from({ length: 61 }, (_, n) => n + 1);
    assert.match(warningsOf(planOf(changed({ allow: [{ ports, from: ["10.0.0.0/8"] }] }))), /makes 61 rules/);
  });

  it("refuses a zone that this account's name hides, once it is looked up", () => {
    const [{ inputs }] = cloudSteps({}, ":Subnet");
    const { source } = inputs.availabilityZone;
    const zoneFor = (id) => evaluate(source, { ...source.from, id });
    assert.equal(zoneFor("euc1-az1"), "eu-central-1a");
    assert.match(errorsOf(() => zoneFor("use1-az3"))[0], /zones\[0\]: is use1-az3 in this account/);
  });

  it("picks the image by the processor", () => {
    const imageOf = (machineType) => cloudSteps({ nodePools: { a: { machineType } } }, ":NodeGroup")[0].inputs.amiType;
    for (const type of ["m7g.large", "c6gn.large", "g5g.xlarge", "a1.large"]) assert.match(imageOf(type), /ARM/);
    for (const type of ["m7i-flex.large", "g4dn.xlarge", "t3a.large"]) assert.match(imageOf(type), /x86/);
  });

  it("leaves AWS room for its suffix in each role and pool, whatever the cluster's name", () => {
    const property = fc.property(fc.integer({ min: 1, max: 100 }), (length) => {
      const cluster = { ...NEW, name: "a".repeat(length), nodePools: { ["b".repeat(36)]: {} } };
      const app = tenant({ grants: [{ statements: [{}] }] }).workloads.app;
      const steps = stepsOf(planOf({ cluster, workloads: { ["c".repeat(Math.min(length, 50))]: app } }));
      const lengths = (type, key) =>
        steps.filter(({ token }) => token?.endsWith(type)).map((s) => s.inputs[key].length);
      assert.equal(lengths(":Role", "namePrefix").filter((count) => count + 26 <= 64).length, 5);
      assert.deepEqual(lengths(":NodeGroup", "nodeGroupNamePrefix"), [63 - 26]);
    });
    fc.assert(property, SEED);
  });

  it("splits any VPC into subnets that are apart, and large enough for a load balancer", () => {
    const property = fc.property(fc.ipV4(), fc.integer({ min: 16, max: 20 }), (address, prefix) => {
      const vpc = String(parseRange(`${address}/${prefix}`));
      const ranges = [..."abcdefg"].flatMap((letter) => Object.values(subnetRanges(vpc, `eu-west-1${letter}`)));
      for (const range of ranges) {
        assert.ok(contains(vpc, range) && parseRange(range).bitmask <= 27, range);
        assert.equal(ranges.filter((other) => overlaps(range, other)).length, 1, range);
      }
    });
    fc.assert(property, SEED);
  });

  it("keeps the ranges of the first release, since a new range replaces a subnet", () => {
    assert.deepEqual(subnetRanges("10.0.0.0/16", "eu-west-1a"), { private: "10.0.0.0/19", public: "10.0.224.0/22" });
    assert.deepEqual(subnetRanges("192.168.16.0/20", "eu-west-1g"), {
      private: "192.168.28.0/23",
      public: "192.168.31.128/26",
    });
  });

  it("reports a VPC range that is malformed or too small to split", () => {
    for (const cidr of ["ten", "10.0.0.0/33", "10.0.0.0/30"])
      assert.match(errorsOf(() => planOf({ cluster: { ...NEW, network: { cidr } } }))[0], /cluster\.network\.cidr: /);
  });

  it("changes nothing when a list is reordered, or a rule repeated", () => {
    const planned = (order) =>
      stepsOf(
        planOf(
          changed({
            zones: order(NEW.zones),
            admins: order([ADMIN, `${ADMIN}2`]),
            authorizedNetworks: order(["203.0.113.0/24", "198.51.100.0/24", "10.1.0.0/16", "10.2.0.0/16"]),
            network: { natGateways: "single" },
            nodePools: { general: { machineType: order(["m7i.large", "m6i.large"]) } },
            allow: order([
              { ports: order([80, 443]), from: ["10.0.0.0/16"] },
              { ports: [80], from: order(["10.0.0.0/16", "sg-01234567"]) },
            ]),
          }),
        ),
      ).map(({ id, inputs }) => [id, new StandIns().fill(inputs)]);
    assert.deepEqual(
      planned((list) => [...list].reverse()),
      planned((list) => list),
    );
  });
});
