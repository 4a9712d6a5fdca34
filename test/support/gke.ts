// A GKE config, and what Google would answer for it under Pulumi's mocks.
import { Platform } from "../../components";
import { valueAt } from "../../components/core/config/values";
import { revealed, underMocks } from "./mocks";

export const FOUND = { type: "gke", create: false, name: "main", location: "europe-west1" };
export const NEW = { ...FOUND, create: true, authorizedNetworks: ["203.0.113.0/24"] };
export const DNS_NAME = "gke-1.europe-west1.gke.goog";
export const GKE_AGENT = "serviceAccount:service-42@container-engine-robot.iam.gserviceaccount.com";
export const NODE_ACCOUNT = "gke-main-43418591@acme.iam.gserviceaccount.com";
export const nodesWith = (mode) => [{ nodeConfigs: [{ workloadMetadataConfigs: [{ mode }] }] }];
export const LIVE = {
  endpoint: "198.51.100.1",
  masterAuths: [{ clusterCaCertificate: "Q0E=" }],
  privateClusterConfigs: [{ privateEndpoint: "10.0.0.2", publicEndpoint: "198.51.100.1" }],
  controlPlaneEndpointsConfigs: [{ dnsEndpointConfigs: [{ allowExternalTraffic: true, endpoint: DNS_NAME }] }],
  workloadIdentityConfigs: [{ workloadPool: "acme.svc.id.goog" }],
  nodePools: [...nodesWith("GCE_METADATA"), ...nodesWith("GKE_METADATA")],
};

export function state({ type, inputs }) {
  const email = `${inputs.accountId}@acme.iam.gserviceaccount.com`;
  return {
    "random:index/randomId:RandomId": { hex: "0a1b2c3d" },
    "gcp:projects/serviceIdentity:ServiceIdentity": { member: GKE_AGENT },
    "gcp:serviceaccount/account:Account": { email, name: `projects/acme/serviceAccounts/${email}` },
    "gcp:container/cluster:Cluster": {
      endpoint: LIVE.endpoint,
      masterAuth: LIVE.masterAuths[0],
      privateClusterConfig: LIVE.privateClusterConfigs[0],
      controlPlaneEndpointsConfig: { dnsEndpointConfig: { endpoint: DNS_NAME } },
    },
  }[type];
}
export const call = ({ token }) =>
  ({
    "gcp:organizations/getProject:getProject": { projectId: "acme", number: "42" },
    "gcp:container/getCluster:getCluster": LIVE,
  })[token];

export const YAML = "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }";
export const deploy = (cluster, workloads = { app: { type: "manifests", yaml: YAML } }) =>
  underMocks(() => new Platform("p", { cluster, workloads }), { state, call });
export const providerOf = (resources) => revealed(resources.ofType("pulumi:providers:kubernetes")[0].inputs);
export const serverOf = (resources) => JSON.parse(providerOf(resources).kubeconfig).clusters[0].cluster;
export const at = (resource, path) => valueAt(revealed(resource.inputs), path.split("."));
export const protectedIn = (resources) => [...resources].flatMap(({ name, protect }) => (protect ? [name] : [])).sort();
