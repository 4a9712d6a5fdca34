// What the clouds and Helm answer under mocks. Some recorded names hold these answers, so they must stay as they are.

const COMPUTED = Object.fromEntries(
  ["address", "allocationId", "arn", "connectionName", "email", "member", "selfLink"].map((key) => [key, key]),
);

const EKS = {
  endpoint: "https://api.example.com",
  identities: [{ oidcs: [{ issuer: "https://oidc.example.com/id/ABC" }] }],
  vpcConfig: { vpcId: "vpc", clusterSecurityGroupId: "group" },
  certificateAuthority: { data: "Q0E=" },
  certificateAuthorities: [{ data: "Q0E=" }],
};

const GKE_ACCESS = {
  masterAuth: { clusterCaCertificate: "Q0E=" },
  privateClusterConfig: { privateEndpoint: "10.0.0.2", publicEndpoint: "198.51.100.1" },
};
const DNS = { allowExternalTraffic: true, endpoint: "gke.example.com" };
const GKE = {
  ...GKE_ACCESS,
  endpoint: "198.51.100.1",
  masterAuths: [GKE_ACCESS.masterAuth],
  privateClusterConfigs: [GKE_ACCESS.privateClusterConfig],
  controlPlaneEndpointsConfig: { dnsEndpointConfig: DNS },
  controlPlaneEndpointsConfigs: [{ dnsEndpointConfigs: [DNS] }],
  workloadIdentityConfigs: [{ workloadPool: "acme.svc.id.goog" }],
  nodePools: [{ nodeConfigs: [{ workloadMetadataConfigs: [{ mode: "GKE_METADATA" }] }] }],
};

const FORSETI_CHART = [
  ...Object.entries({ server: "forseti-server", database: "cloudsql-proxy" }).map(([name, container]) => ({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: `forseti-${name}`, namespace: "forseti" },
    spec: { template: { spec: { containers: [{ name: container }] } } },
  })),
  { apiVersion: "v1", kind: "Service", metadata: { name: "forseti-server", namespace: "forseti" } },
];

export function state({ type, inputs }) {
  const email = `${inputs.accountId}@acme.iam.gserviceaccount.com`;
  const special = {
    "random:index/randomId:RandomId": { hex: `${inputs.prefix ?? ""}0a1b2c3d` },
    "aws:eks/cluster:Cluster": EKS,
    "gcp:container/cluster:Cluster": GKE,
    "gcp:serviceaccount/account:Account": { email, member: `serviceAccount:${email}` },
  }[type];
  return /^(aws|gcp):/.test(type) ? { ...COMPUTED, name: "generated", ...inputs, ...special } : special;
}

export function call({ token, inputs }) {
  if (token === "kubernetes:helm:template") {
    const { release_name: name, namespace, skip_crd_rendering: skipsCrds } = JSON.parse(inputs.jsonOpts);
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: `from-${name}`, namespace } };
    const metadata = { name: `${name}.example.com` };
    const crd = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata };
    if (name === "forseti") return { result: FORSETI_CHART };
    return { result: skipsCrds ? [object] : [object, crd] };
  }
  const secret = JSON.stringify({ username: "user", password: "password" });
  return token.startsWith("aws:")
    ? { ...EKS, ...inputs, arn: "arn", partition: "aws", region: "eu-central-1", version: "1", secretString: secret }
    : {
        ...COMPUTED,
        ...GKE,
        ...inputs,
        projectId: "acme",
        number: "42",
        names: ["europe-west1-b"],
        secretData: secret,
      };
}
