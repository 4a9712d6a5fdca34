// A cluster that exists. Its look-up gives each block as a list, which is empty where a feature is off.
import type * as gcp from "@pulumi/gcp";
import { failWith, type Path } from "../../config/problems";
import { derive, valueAt, type Json, type Value } from "../../config/values";
import type { Draft, UnitDraft } from "../../plan/draft";
import type { Gke } from "./access";
import type { Endpoint, FoundGke } from "./schema";

const DNS: Path = ["controlPlaneEndpointsConfigs", 0, "dnsEndpointConfigs", 0];
const PRIVATE: Path = ["privateClusterConfigs", 0];

export function findCluster({ name, location, endpoint }: FoundGke, unit: UnitDraft, draft: Draft): Gke {
  // It follows no resource, so that even a first preview finds and surveys the cluster.
  const cluster = unit.cloud<gcp.container.GetClusterOutputArgs>("gcp:container/getCluster:getCluster", "gke", {
    name,
    location,
  });
  /** Text is the stand-in that `render` gives for the look-up. */
  const read = (make: (found: Json) => string): Gke["workloadPool"] =>
    derive(cluster.get(), (found) => (typeof found === "string" ? found : make(found)));
  const fail = (key: string, message: string): never => failWith(draft.origin, ["cluster", key], message);

  return {
    host: read(
      (found) =>
        hostOf(found, endpoint) ||
        fail("endpoint", `${name} has no ${endpoint ?? "open"} endpoint; turn it on, or choose another`),
    ),
    authority: cluster.get("masterAuths", 0, "clusterCaCertificate"),
    workloadPool: read((found) => {
      const pool = textAt(found, ["workloadIdentityConfigs", 0, "workloadPool"]);
      const need = "which a workload needs to act in Google Cloud; run `gcloud container";
      if (!pool) fail("name", `${name} has no Workload Identity, ${need} clusters update\` with --workload-pool`);
      if (!servesIdentity(valueAt(found, ["nodePools"]))) {
        const fix = "node-pools update` with --workload-metadata=GKE_METADATA";
        fail("name", `no node pool of ${name} runs GKE's metadata server, ${need} ${fix}`);
      }
      return pool;
    }),
    network: cluster.get("network"),
    subnetwork: cluster.get("subnetwork"),
    ready: [],
  };
}

function textAt(value: Value, path: Path): string {
  const text = valueAt(value, path);
  return typeof text === "string" ? text : "";
}

function hostOf(found: Json, endpoint: Endpoint | undefined): string {
  const isOn = (path: Path): boolean => valueAt(found, path) === true;
  switch (endpoint) {
    case "dns":
      return isOn([...DNS, "allowExternalTraffic"]) ? textAt(found, [...DNS, "endpoint"]) : "";
    case "private":
      return textAt(found, [...PRIVATE, "privateEndpoint"]);
    case "public":
      if (isOn([...PRIVATE, "enablePrivateEndpoint"])) return "";
      return textAt(found, [...PRIVATE, "publicEndpoint"]) || textAt(found, ["endpoint"]);
    default:
      return textAt(found, ["endpoint"]);
  }
}

/** A cluster that adds pools on demand may have none yet. */
function servesIdentity(pools: Value): boolean {
  if (!Array.isArray(pools) || pools.length === 0) return true;
  return pools.some(
    (pool) => textAt(pool, ["nodeConfigs", 0, "workloadMetadataConfigs", 0, "mode"]) === "GKE_METADATA",
  );
}
