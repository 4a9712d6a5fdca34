// The network around Forseti's VMs. They have no public address.
import type * as gcp from "@pulumi/gcp";
import { enableApi } from "../../clouds/gcp";
import type { Deferred } from "../../core/config/values";
import type { Planned } from "../../core/plan/cloud";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { Account } from "./accounts";
import { SERVER_PORT } from "./server";
import type { Site } from "./site";
import type { Text } from "./text";

const OWN_RANGE = "10.240.0.0/24";
/** Where SSH through Identity-Aware Proxy comes from. */
const IAP_RANGE = "35.235.240.0/20";

export interface Network {
  network: Text;
  subnetwork: Text;
}

export function newNetwork({ named, region }: Site, context: WorkloadContext): Network {
  const network = context.resources
    .add<gcp.compute.NetworkArgs>(
      "gcp:compute/network:Network",
      "network",
      { name: named("network"), autoCreateSubnetworks: false },
      { after: [enableApi(context.resources, "compute")] },
    )
    .get("id");
  const subnetwork = context.resources.add<gcp.compute.SubnetworkArgs>("gcp:compute/subnetwork:Subnetwork", "network", {
    name: named("network"),
    network,
    region,
    ipCidrRange: OWN_RANGE,
    privateIpGoogleAccess: true,
  });
  return { network, subnetwork: subnetwork.get("id") };
}

export function findNetwork(name: string, { region }: Site, context: WorkloadContext): Network {
  const found = context.resources.add<gcp.compute.GetSubnetworkOutputArgs>(
    "gcp:compute/getSubnetwork:getSubnetwork",
    "network",
    {
      name,
      region,
    },
    { after: [enableApi(context.resources, "compute")] },
  );
  return { network: found.get("network"), subnetwork: found.get("selfLink") };
}

export function planNat({ network, subnetwork }: Network, { named, region }: Site, context: WorkloadContext): void {
  const name = named("nat");
  const router = context.resources.add<gcp.compute.RouterArgs>("gcp:compute/router:Router", "nat", {
    name,
    network,
    region,
  });
  context.resources.add<gcp.compute.RouterNatArgs>("gcp:compute/routerNat:RouterNat", "nat", {
    name,
    region,
    router: router.get("name"),
    natIpAllocateOption: "AUTO_ONLY",
    sourceSubnetworkIpRangesToNat: "LIST_OF_SUBNETWORKS",
    subnetworks: [{ name: subnetwork, sourceIpRangesToNats: ["PRIMARY_IP_RANGE"] }],
  });
}

/** Reserves an internal address, which stays the same when its VM or load balancer is replaced. */
export function reserveAddress(key: string, { subnetwork }: Network, site: Site, context: WorkloadContext): Deferred {
  return context.resources
    .add<gcp.compute.AddressArgs>(
      "gcp:compute/address:Address",
      key,
      { name: site.named(key), region: site.region, subnetwork, addressType: "INTERNAL" },
      { after: [enableApi(context.resources, "compute")], deleteBeforeReplace: true },
    )
    .get("address");
}

/**
 * Blocks all traffic to a VM except SSH through IAP and, if there is a `caller`, that account's calls to the server.
 */
export function planFirewall(
  target: Account,
  caller: Account | undefined,
  { network }: Network,
  { named }: Site,
  context: WorkloadContext,
): void {
  const rule = (purpose: string, inputs: Planned<Omit<gcp.compute.FirewallArgs, "network">>): void => {
    const key = `${target.key}-${purpose}`;
    context.resources.add<gcp.compute.FirewallArgs>(
      "gcp:compute/firewall:Firewall",
      key,
      { name: named(key), network, direction: "INGRESS", targetServiceAccounts: [target.email], ...inputs },
      { after: [enableApi(context.resources, "compute")], deleteBeforeReplace: true },
    );
  };
  const allow = (port: number): object => ({ priority: 100, allows: [{ protocol: "tcp", ports: [String(port)] }] });
  rule("deny", { priority: 200, denies: [{ protocol: "all" }], sourceRanges: ["0.0.0.0/0"] });
  rule("ssh", { ...allow(22), sourceRanges: [IAP_RANGE] });
  if (caller) rule("grpc", { ...allow(SERVER_PORT), sourceServiceAccounts: [caller.email] });
}
