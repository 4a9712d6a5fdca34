// The Services and NetworkPolicies of the server and the database proxy. The server has neither TLS nor a login.
import { interpolate } from "../../core/config/derive";
import type { ValueMap } from "../../core/config/values";
import type { Manifest } from "../../core/plan/types";
import type { CloudInputs } from "./pods";
import { DATABASE_PORT, SERVER_PORT } from "./server";

const labelsOf = (part: string): ValueMap => ({ component: `forseti-${part}` });
const pods = (part: string): ValueMap => ({ podSelector: { matchLabels: labelsOf(part) } });

/**
 * The fields that make the server's Service an internal load balancer for the client VM. Empty if there is no such VM.
 */
export function loadBalancerFields({ addresses }: CloudInputs): { metadata?: ValueMap; spec?: ValueMap } {
  if (!addresses) return {};
  return {
    metadata: { annotations: { "networking.gke.io/load-balancer-type": "Internal" } },
    spec: {
      type: "LoadBalancer",
      loadBalancerIP: addresses.server,
      loadBalancerSourceRanges: [interpolate`${addresses.client}/32`],
      // This preserves the VM's source address, which the NetworkPolicy matches on.
      externalTrafficPolicy: "Local",
    },
  };
}

interface Place {
  name: string;
  namespace: string;
}

export function services({ name, namespace }: Place, cloudInputs: CloudInputs): Manifest[] {
  const service = (
    part: string,
    port: number,
    { metadata, spec }: ReturnType<typeof loadBalancerFields> = {},
  ): Manifest => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: `${name}-${part}`, namespace, ...metadata },
    spec: { type: "ClusterIP", selector: labelsOf(part), ports: [{ port, protocol: "TCP" }], ...spec },
  });
  return [service("database", DATABASE_PORT), service("server", SERVER_PORT, loadBalancerFields(cloudInputs))];
}

/** These restrict only ingress, since an egress rule would have to allow Workload Identity's metadata calls. */
export function networkPolicies({ name, namespace }: Place, { addresses }: CloudInputs): Manifest[] {
  const policy = (part: string, port: number, from: ValueMap[]): Manifest => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name: `${name}-${part}`, namespace },
    spec: { ...pods(part), policyTypes: ["Ingress"], ingress: [{ from, ports: [{ port, protocol: "TCP" }] }] },
  });
  const clientVm = addresses ? [{ ipBlock: { cidr: interpolate`${addresses.client}/32` } }] : [];
  return [
    policy("database", DATABASE_PORT, [pods("server")]),
    policy("server", SERVER_PORT, [pods("orchestrator"), ...clientVm]),
  ];
}
