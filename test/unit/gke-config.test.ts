import assert from "node:assert/strict";
import { BlockList } from "node:net";
import { join } from "node:path";
import fc from "fast-check";
import { cidr, overlaps, parseRange } from "../../components/clouds/cidr";
import { accountId } from "../../components/clouds/gcp";
import { planFile } from "../../stacks/load";
import { assertRefused, errorsOf, folderOf, planOf, warningsOf } from "../support/plan";

const NEW = { type: "gke", create: true, name: "main", location: "europe-west1", endpoint: "dns" };
const OWN = { name: "shared", subnetwork: "europe", podRange: "pods" };
const cluster = (settings) => ({ cluster: { ...NEW, ...settings } });
const pool = (settings) => ({ nodePools: { a: settings } });

describe("a GKE cluster's config", () => {
  const refusals = {
    "a name of 41 characters": [{ name: "a".repeat(41) }, /cluster.name: .* at most 40/],
    "a name that starts with a digit": [{ name: "1st" }, /cluster.name: .* a letter first/],
    "a pool's name of 41 characters": [{ nodePools: { ["p".repeat(41)]: {} } }, /nodePools.p+: .* at most 40/],
    "GKE's own pool name": [{ nodePools: { "default-pool": {} } }, /nodePools.default-pool: is the name of the pool/],
    "another cloud's region": [{ location: "eu-west-1" }, /cluster.location: .* a region or a zone/],
    "no word on whether to create it": [{ create: undefined }, /cluster.create: is required; use one of: true, false/],
    "settings for a cluster that it only finds": [{ create: false, nodePools: {} }, /cluster.nodePools: unknown key/],
    "a number for a version": [{ version: 1.34 }, /cluster.version: is read as a number/],
    "no way in": [{ endpoint: undefined }, /authorizedNetworks: is not set, so there is no way in.*endpoint: dns/],
    "a public endpoint for private ranges only": [
      { endpoint: "public", authorizedNetworks: ["10.0.0.0/8"] },
      /authorizedNetworks: has only private ranges/,
    ],
    "a public range for a private endpoint": [
      { endpoint: "private", authorizedNetworks: ["203.0.113.0/24"] },
      /authorizedNetworks\[0\]: 203.0.113.0\/24 is public/,
    ],
    "a range listed twice": [{ authorizedNetworks: ["10.0.0.0/8", "10.0.0.0/8"] }, /\[1\]: .* is listed twice/],
    "an address for a range": [{ endpoint: "public", authorizedNetworks: ["203.0.113.7"] }, /203.0.113.7\/32/],
    "a range with host bits": [{ ranges: { nodes: "10.1.0.1/20" } }, /ranges.nodes: .* write 10.1.0.0\/20/],
    "a control plane that is no /28": [{ ranges: { controlPlane: "10.0.0.0/24" } }, /controlPlane: .* use a \/28/],
    "Docker's range": [{ ranges: { controlPlane: "172.17.0.0/28" } }, /controlPlane: .* overlaps 172.17.0.0\/16/],
    "a public range for nodes": [{ ranges: { nodes: "8.8.0.0/20" } }, /ranges.nodes: .* is not private/],
    "a range over a default one": [{ ranges: { nodes: "10.0.0.0/20" } }, /ranges.nodes: .* ranges.controlPlane/],
    "two ranges that overlap": [
      { ranges: { pods: "10.64.0.0/14", services: "10.65.0.0/20" } },
      /ranges.services: 10.65.0.0\/20 overlaps ranges.pods/,
    ],
    "a pod range with no room for the surge": [
      { ranges: { pods: "10.8.0.0/20" }, ...pool({ max: 5 }) },
      /ranges.pods: .* room for 16 nodes, but the pools reach 18/,
    ],
    "a subnet too small for the pools": [
      { ranges: { nodes: "10.8.0.0/28" }, ...pool({ max: 4 }) },
      /ranges.nodes: .* room for 12 nodes, but the pools reach 15/,
    ],
    "pools too large for the default range": [pool({ max: 400 }), /cluster.nodePools: .* widen ranges.pods/],
    "a guess at what is free in the user's network": [{ network: OWN }, /controlPlane: is required with `network`/],
    "ranges for a subnet that it does not make": [
      { network: OWN, ranges: { pods: "10.8.0.0/14", controlPlane: "10.9.0.0/28" } },
      /ranges.pods: has no effect with `network`/,
    ],
    "one range for pods and services": [
      { network: { ...OWN, serviceRange: "pods" }, ranges: { controlPlane: "10.9.0.0/28" } },
      /serviceRange: is the range for pods too/,
    ],
    "a zone of another region": [{ zones: ["europe-west10-a"] }, /zones\[0\]: .* is not in europe-west1/],
    "zones for a zonal cluster": [
      { location: "europe-west1-b", zones: ["europe-west1-c"] },
      /zones: is for a regional/,
    ],
    "min above max": [pool({ min: 4 }), /nodePools.a.min: 4 is more than max \(3\)/],
    "no pool": [{ nodePools: {} }, /nodePools: has no pool/],
    "only a sandbox pool": [pool({ sandbox: true }), /nodePools: has no pool/],
    "a node label that Kubernetes keeps": [pool({ labels: { "node-role.kubernetes.io/db": "" } }), /has a prefix/],
    "any other group for RBAC": [{ securityGroup: "admins@example.com" }, /securityGroup: .* gke-security-groups@/],
  };
  for (const [what, [settings, error]] of Object.entries(refusals)) {
    it(`refuses ${what}`, () => assertRefused(cluster(settings), error));
  }

  it("accepts what only just fits", () => {
    const ranges = { pods: "10.8.0.0/20", nodes: "10.0.0.32/27" };
    const settings = { name: "a".repeat(40), location: "europe-west1-b", ranges, ...pool({ max: 15 }) };
    const { units } = planOf(cluster(settings));
    const names = units[0].steps.map(({ inputs }) => inputs.name).filter((name) => typeof name === "string");
    assert.equal(Math.max(...names.map((name) => name.length)), 53, "within the 63 of a network's objects");
  });

  it("warns of an API that is open to all", () => {
    const plan = planOf(cluster({ endpoint: undefined, authorizedNetworks: ["0.0.0.0/0"] }));
    assert.match(warningsOf(plan), /authorizedNetworks\[0\]: lets the whole internet reach the API/);
  });

  it("gives all errors at once, each at its line", () => {
    const yaml = `config:
  slipway:cluster:
    type: gke
    create: true
    name: Main
    location: europe-west1
    ranges:
      pods: 10.1.0.0/16
`;
    const errors = errorsOf(() => planFile(join(folderOf({ "stack.yaml": yaml }), "stack.yaml")));
    assert.deepEqual(
      errors.map((error) => /stack.yaml:(\d+):\d+: (\S+):/.exec(error).slice(1).join(" ")),
      ["2 cluster.authorizedNetworks", "5 cluster.name", "8 cluster.ranges.pods"],
    );
  });
});

describe("IPv4 ranges", () => {
  const range = fc
    .tuple(
      fc.oneof(
        fc.ipV4(),
        fc.tuple(fc.nat(15), fc.nat(255)).map((low) => `0.0.${low.join(".")}`),
      ),
      fc.nat(32),
    )
    .map(([address, prefix]) => String(parseRange(`${address}/${prefix}`)));

  it("overlap just where Node finds the start of one in the other", () => {
    const holds = (outer, inner) => {
      const list = new BlockList();
      list.addSubnet(outer.split("/")[0], Number(outer.split("/")[1]));
      return list.check(inner.split("/")[0]);
    };
    const agrees = (a, b) => cidr.safeParse(a).success && overlaps(a, b) === (holds(a, b) || holds(b, a));
    fc.assert(fc.property(range, range, agrees), { seed: 1, numRuns: 500 });
  });

  it("are nothing else", () => {
    for (const text of ["", "10.0.0.0/33", "10.0.0/8", "256.0.0.0/8", "010.0.0.0/8", "10.0.0.0/08", "::/0"])
      assert.match(cidr.safeParse(text).error.message, /is not an IPv4 range/, text);
  });
});

describe("a Google account's id", () => {
  it("is valid whatever it is made from, and differs between stacks", () => {
    const isGood = (parts) => {
      const [one, other] = ["a", "b"].map((stack) => accountId({ project: "p", stack, platform: "x" }, ...parts));
      return /^[a-z][-a-z0-9]{4,28}[a-z0-9]$/.test(one) && one !== other;
    };
    fc.assert(fc.property(fc.array(fc.string({ maxLength: 40 })), isGood), { seed: 1 });
  });
});
