import { asText, derive, type Deferred, type Value } from "../../config/values";
import type { CloudResource } from "../../plan/cloud";
import type { Draft } from "../../plan/draft";
import { currentProject } from "../../plan/gcp";
import { execKubeconfig } from "../exec-kubeconfig";
import type { PlannedCluster } from "../type";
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
    kubeconfig: derive([gke.host, gke.authority], (known) => kubeconfigOf(spec.name, ...(known as [string, string]))),
    // Nothing here comes from the cluster, so a new address or certificate replaces no object.
    // A found one is as with `type: existing`, so that moving between the two replaces nothing either.
    identifier: spec.create
      ? derive(currentProject(draft).id, (id) => `gke/${asText(id)}/${spec.location}/${spec.name}`)
      : "existing",
    ready: gke.ready,
    pinned: !spec.create,
    plugin,
  };
}

function kubeconfigOf(name: string, host: string, authority: string): string {
  // The DNS endpoint has a public certificate, which the cluster's own authority would reject.
  const trust = /\.gke\.goog$/.test(host) ? {} : { "certificate-authority-data": authority };
  const exec = {
    ...plugin,
    // As Pulumi's provider does. Otherwise it is whoever gcloud is logged in as.
    args: ["--use_application_default_credentials"],
    provideClusterInfo: true,
  };
  return JSON.stringify(execKubeconfig(name, { server: `https://${host}`, ...trust }, exec));
}
