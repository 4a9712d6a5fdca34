import { Platform } from "../../components";
import { underMocks } from "../support/mocks";

export const IMAGE = "projects/acme-images/global/images/ubuntu-1804";
export const FOUND = { type: "gke", name: "shared", create: false, location: "europe-west1" };
export const NEW = { ...FOUND, create: true, authorizedNetworks: ["203.0.113.0/24"] };
export const ON_VM = { runOn: "vm", vmImage: IMAGE };
export const CLIENT = { clientVm: true, vmImage: IMAGE };

/** A stack with one Forseti: on a cluster that exists or, with `runOn: vm`, on none. */
export const stackOf = (settings = {}, others = {}) => ({
  cluster: settings.runOn === "vm" ? undefined : FOUND,
  workloads: { forseti: { type: "forseti", organizationId: "123456789012", domain: "example.com", ...settings } },
  ...others,
});

const POOL = "acme.svc.id.goog";
const LOOK_UPS = {
  getProject: { projectId: "acme", number: "42" },
  getZones: { names: ["europe-west4-a", "europe-west4-b"] },
  getSubnetwork: { network: "their-network", selfLink: "their-subnetwork" },
  getCluster: {
    endpoint: "127.0.0.1:1",
    network: "shared-network",
    subnetwork: "shared-subnetwork",
    masterAuths: [{ clusterCaCertificate: "" }],
    workloadIdentityConfigs: [{ workloadPool: POOL }],
  },
};

function state({ type, inputs }) {
  const email = `${inputs.accountId}@acme.iam.gserviceaccount.com`;
  return {
    RandomId: { hex: "1a2b3c4d" },
    Account: { email, name: `projects/acme/serviceAccounts/${email}` },
    DatabaseInstance: { connectionName: `acme:${inputs.region}:${inputs.name}` },
    Address: { address: String(inputs.name).includes("server") ? "10.0.0.2" : "10.0.0.3" },
    ServiceIdentity: { member: "serviceAccount:robot@acme.iam.gserviceaccount.com" },
    Cluster: { endpoint: "127.0.0.1:1", masterAuth: { clusterCaCertificate: "" } },
  }[type.split(":").at(-1)];
}

export const mocked = (program) =>
  underMocks(program, { state, call: ({ token }) => LOOK_UPS[token.split(":").at(-1)] });

export const deployed = (settings?, others?) => mocked(() => new Platform("p", stackOf(settings, others)));

/** Forseti's own resources whose type token ends so. */
export const own = (resources, type: string) =>
  [...resources].filter((one) => one.type.endsWith(type) && one.parent.includes("slipway:index:Forseti"));
