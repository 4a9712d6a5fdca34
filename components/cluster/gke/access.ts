import { currentProject } from "../../clouds/gcp";
import { derive, interpolate } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import type { Deferred, Value } from "../../core/config/values";
import type { Draft, PlannedCluster } from "../../core/draft/draft";
import type { CloudResource } from "../../core/plan/cloud";
import { execKubeconfig } from "../exec-kubeconfig";
import type { FoundGke, NewGke } from "./schema";

const plugin = {
  command: "gke-gcloud-auth-plugin",
  installHint: "run `gcloud components install gke-gcloud-auth-plugin`",
};

/** A cluster that is made or found. */
export interface Gke {
  /** Where its API is, and the authority that signs for its IP addresses. */
  host: Value;
  authority: Value;
  /** It waits for the cluster, as the pool exists only after a project's first. */
  workloadPool: string | Deferred;
  network: Value;
  subnetwork: Value;
  ready: CloudResource[];
}

export function accessTo(spec: NewGke | FoundGke, gke: Gke, draft: Draft): PlannedCluster["access"] {
  return {
    kubeconfig: derive([spec.name, gke.host, gke.authority], kubeconfig),
    // Nothing here comes from the cluster, so a new address or certificate replaces no object.
    // A found one is as with `type: existing`, so that moving between the two replaces nothing either.
    identifier: spec.create ? interpolate`gke/${currentProject(draft).id}/${spec.location}/${spec.name}` : "existing",
    ready: gke.ready,
    pinned: !spec.create,
    plugin,
  };
}

const kubeconfig = defineFunction("gke/kubeconfig", ([name, host, authority]: [string, string, string]) => {
  // The DNS endpoint has a public certificate, which the cluster's own authority would reject.
  const trust = /\.gke\.goog$/.test(host) ? {} : { "certificate-authority-data": authority };
  const exec = {
    ...plugin,
    // As Pulumi's provider does. Otherwise it is whoever gcloud is logged in as.
    args: ["--use_application_default_credentials"],
    provideClusterInfo: true,
  };
  return JSON.stringify(execKubeconfig(name, { server: `https://${host}`, ...trust }, exec));
});
