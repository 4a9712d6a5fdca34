// What AWS would refuse, or what would lock everyone out, long after `up` has begun.
import { contains, overlaps } from "../../config/cidr";
import type { Path, Report } from "../../config/problems";
import { isPrivate, PRIVATE_RANGES, rulesOf } from "./firewall";
import { amiTypeOf, isArm, machineTypesOf } from "./nodes";
import { DEFAULT_VPC, type NewEksSpec, type NodePoolSpec } from "./schema";

const MOST_PUBLIC_RANGES = 40;
const RULES_QUOTA = 60;
const RESERVED_RANGES = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"];
const RESERVED_LABEL = /^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//;

type Say = (path: Path, message: string) => void;

export function checkNewCluster(spec: NewEksSpec, report: Report): void {
  const error: Say = (path, message) => report.error(["cluster", ...path], message);
  const warn: Say = (path, message) => report.warn(["cluster", ...path], message);
  checkNetwork(spec, error);
  checkWayIn(spec, error, warn);

  for (const [key, pool] of Object.entries(spec.nodePools))
    checkPool(pool, (path, message) => error(["nodePools", key, ...path], message));
  const takesAnyPod = ({ min, taints }: NodePoolSpec): boolean =>
    min > 0 && Object.values(taints).every(({ effect }) => effect === "PreferNoSchedule");
  if (!Object.values(spec.nodePools).some(takesAnyPod)) {
    error(["nodePools"], "leaves the add-ons no node to run on; give one pool a `min` of 1 or more, and no taints");
  }

  const rules = rulesOf(spec.allow).size;
  if (rules > RULES_QUOTA)
    warn(["allow"], `makes ${rules} rules, and AWS allows a group ${RULES_QUOTA} by default; join some ranges`);
}

function checkNetwork({ network, zones, serviceCidr }: NewEksSpec, error: Say): void {
  if (serviceCidr !== undefined && !PRIVATE_RANGES.some((range) => contains(range, serviceCidr)))
    error(["serviceCidr"], `is not private; use a range inside one of ${PRIVATE_RANGES.join(", ")}`);

  const { vpcId, subnetIds, cidr = DEFAULT_VPC } = network;
  if (vpcId !== undefined || subnetIds !== undefined) {
    if (vpcId === undefined) error(["network", "vpcId"], "is required with `subnetIds`; give the id of their VPC");
    if (zones) error(["zones"], "has no effect, as your subnets have their zones; remove it");
    for (const key of ["cidr", "natGateways"] as const)
      if (network[key]) error(["network", key], "has no effect on a VPC of your own; remove it");
    if ((subnetIds ?? []).length < 2) error(["network", "subnetIds"], "EKS needs two zones; give a subnet in each");
    return refuseRepeats(subnetIds ?? [], ["network", "subnetIds"], error);
  }
  if (RESERVED_RANGES.some((range) => overlaps(range, cidr)))
    error(["network", "cidr"], "is reserved; use a private range, such as 10.0.0.0/16");
  if (serviceCidr !== undefined && overlaps(serviceCidr, cidr))
    error(["serviceCidr"], `overlaps the VPC's range, ${cidr}; choose another, or remove it`);

  if (!zones || zones.length < 2)
    return error(["zones"], "EKS needs two zones or more; list them, as in [eu-central-1a, eu-central-1b]");
  refuseRepeats(zones, ["zones"], error);
  const region = zones[0]?.slice(0, -1);
  zones.forEach((zone, index) => {
    if (zone.slice(0, -1) !== region) error(["zones", index], `is not in ${region}, as the first is; use one region`);
  });
}

function checkWayIn({ admins, roleArn, authorizedNetworks }: NewEksSpec, error: Say, warn: Say): void {
  if (admins.length === 0)
    error(["admins"], "nobody could use the cluster; list the ARN of the IAM role or user that deploys it");
  else if (roleArn !== undefined && !admins.includes(roleArn))
    error(["roleArn"], "would be refused by the new cluster; add it to `admins`");
  refuseRepeats(admins, ["admins"], error);

  const at = ["authorizedNetworks"];
  if (authorizedNetworks.length === 0)
    error(
      at,
      "there is no way in; list the public ranges that you deploy from or, for a private cluster, private ones",
    );
  if (authorizedNetworks.filter((range) => !isPrivate(range)).length > MOST_PUBLIC_RANGES)
    error(at, `has more than the ${MOST_PUBLIC_RANGES} public ranges that EKS allows; join some`);
  refuseRepeats(authorizedNetworks, at, error);
  authorizedNetworks.forEach((range, index) => {
    if (range === "0.0.0.0/0") warn([...at, index], "opens the API server to the whole internet; list your own ranges");
    else if (RESERVED_RANGES.some((reserved) => contains(reserved, range)))
      error([...at, index], "is reserved, so nothing comes from it; list the range that AWS sees you come from");
  });
}

function checkPool(pool: NodePoolSpec, error: Say): void {
  if (pool.max !== undefined && pool.max < pool.min) error(["max"], `is less than \`min\` (${pool.min}); raise it`);

  const types = machineTypesOf(pool);
  if (new Set(types.map(isArm)).size > 1)
    error(["machineType"], "mixes Arm and x86 machines, which need different images; give each kind a pool");
  else if (types.some(isArm) !== amiTypeOf(pool).includes("ARM"))
    error(["amiType"], `is for another processor than that of ${types.join(", ")}; choose another, or remove it`);

  for (const [key, value] of Object.entries(pool.labels)) {
    if (RESERVED_LABEL.test(key)) error(["labels", key], "has a prefix that EKS keeps for itself; use your own");
    if (key.length > 63) error(["labels", key], "is too long for EKS; use at most 63 characters, with the prefix");
    if (value === "") error(["labels", key], "is empty, which EKS refuses; give it a value");
  }
}

function refuseRepeats(items: string[], path: Path, error: Say): void {
  items.forEach((item, index) => {
    if (items.indexOf(item) < index) error([...path, index], `repeats ${item}; remove it`);
  });
}
