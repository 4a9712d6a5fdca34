// The VPC: a private and a public subnet in each zone, with NAT gateways for outbound traffic.
import type * as aws from "@pulumi/aws";
import { subnetOf } from "../../clouds/cidr";
import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import { failAt } from "../../core/config/problems";
import type { Deferred, Json } from "../../core/config/values";
import type { UnitDraft } from "../../core/draft/draft";
import type { CloudResource, Planned } from "../../core/plan/cloud";
import { DEFAULT_VPC, type NewEksSpec } from "./schema";

const REFUSED_ZONE_IDS = ["use1-az3", "usw1-az2", "cac1-az3"];

export interface Network {
  vpcId: string | Deferred;
  /** The private subnets. */
  subnetIds: (string | Deferred)[];
  /** The routes that nodes need to reach AWS. They must be created before the nodes, and deleted after them. */
  routes: CloudResource[];
}

/**
 * Picks a zone's ranges by its last letter, as in `eu-west-1b`, so that reordering `zones` changes nothing. Private
 * subnets get seven eighths of the VPC, since each pod takes an address. Public subnets share the last eighth.
 */
export function subnetRanges(vpc: string, zone: string): { private: string; public: string } {
  const slot = "abcdefg".indexOf(zone.slice(-1));
  return { private: subnetOf(vpc, 3, slot), public: subnetOf(subnetOf(vpc, 3, 7), 3, slot) };
}

export function planNetwork(spec: NewEksSpec, unit: UnitDraft): Network {
  const { name, network, zones = [], protect } = spec;
  const { cidr = DEFAULT_VPC, natGateways = "per-zone", subnetIds: own = [] } = network;
  if (network.vpcId !== undefined) return { vpcId: network.vpcId, subnetIds: [...own].sort(), routes: [] };

  const named = (...parts: string[]): { Name: string } => ({ Name: [name, ...parts].join("-") });
  const vpcId = unit
    .cloud<aws.ec2.VpcArgs>(
      "aws:ec2/vpc:Vpc",
      "cluster",
      {
        cidrBlock: cidr,
        // The private endpoint needs both.
        enableDnsSupport: true,
        enableDnsHostnames: true,
        tags: named(),
      },
      { protect },
    )
    .get("id");
  const gateway = unit.cloud<aws.ec2.InternetGatewayArgs>("aws:ec2/internetGateway:InternetGateway", "cluster", {
    vpcId,
    tags: named(),
  });

  const routes: CloudResource[] = [];
  const table = (key: string, target: Planned<Pick<aws.ec2.RouteArgs, "gatewayId" | "natGatewayId">>): Deferred => {
    const routeTableId = unit
      .cloud<aws.ec2.RouteTableArgs>("aws:ec2/routeTable:RouteTable", key, { vpcId, tags: named(key) })
      .get("id");
    const route = { routeTableId, destinationCidrBlock: "0.0.0.0/0", ...target };
    routes.push(unit.cloud<aws.ec2.RouteArgs>("aws:ec2/route:Route", key, route));
    return routeTableId;
  };
  const subnet = (kind: "private" | "public", zone: string, zoneName: Zone, routeTableId: Deferred): Deferred => {
    const key = `${kind}-${zone}`;
    const subnetId = unit
      .cloud<aws.ec2.SubnetArgs>(
        "aws:ec2/subnet:Subnet",
        key,
        {
          vpcId,
          availabilityZone: zoneName,
          cidrBlock: subnetRanges(cidr, zone)[kind],
          mapPublicIpOnLaunch: false,
          tags: { ...named(key), [`kubernetes.io/role/${kind === "public" ? "elb" : "internal-elb"}`]: "1" },
        },
        { protect },
      )
      .get("id");
    routes.push(
      unit.cloud<aws.ec2.RouteTableAssociationArgs>("aws:ec2/routeTableAssociation:RouteTableAssociation", key, {
        subnetId,
        routeTableId,
      }),
    );
    return subnetId;
  };
  const natIn = (zone: string, subnetId: Deferred): Deferred => {
    const tags = named(zone);
    const address = unit.cloud<aws.ec2.EipArgs>("aws:ec2/eip:Eip", zone, { domain: "vpc", tags }, { after: [gateway] });
    const inputs = { allocationId: address.get("allocationId"), subnetId, tags };
    return unit.cloud<aws.ec2.NatGatewayArgs>("aws:ec2/natGateway:NatGateway", zone, inputs).get("id");
  };

  const publicTable = table("public", { gatewayId: gateway.get("id") });
  let natGatewayId: Deferred | undefined;
  const subnetIds = [...new Set(zones)].sort().map((zone) => {
    const zoneName = usableZone(zone, zones.indexOf(zone), unit);
    const publicSubnet = subnet("public", zone, zoneName, publicTable);
    if (!natGatewayId || natGateways === "per-zone") natGatewayId = natIn(zone, publicSubnet);
    return subnet("private", zone, zoneName, table(`private-${zone}`, { natGatewayId }));
  });
  return { vpcId, subnetIds, routes };
}

type Zone = string | Deferred;

const unlessRefused = defineFunction("eks/zone", ({ id, name, index }: { id: Json; name: string; index: number }) => {
  if (typeof id !== "string" || !REFUSED_ZONE_IDS.includes(id)) return name;
  return failAt(["cluster", "zones", index], `is ${id} in this account, which EKS refuses; choose another`);
});

/** Fails the preview for a zone that EKS refuses. That takes a look-up, as zone names differ between accounts. */
function usableZone(name: string, index: number, unit: UnitDraft): Zone {
  const zone = unit.cloud<aws.GetAvailabilityZoneOutputArgs>(
    "aws:index/getAvailabilityZone:getAvailabilityZone",
    name,
    { name },
  );
  return derive({ id: zone.get("zoneId"), name, index }, unlessRefused);
}
