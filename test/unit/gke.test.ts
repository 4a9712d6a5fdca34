import assert from "node:assert/strict";
import { Cluster, Manifests } from "../../components";
import {
  NEW,
  DNS_NAME,
  GKE_AGENT,
  NODE_ACCOUNT,
  state,
  call,
  YAML,
  deploy,
  providerOf,
  serverOf,
  at,
  protectedIn,
} from "../support/gke";
import { underMocks } from "../support/mocks";

describe("a new GKE cluster, under mocks", function () {
  this.timeout(120_000);
  let all, cluster, pool;
  before(async () => {
    all = await deploy({ ...NEW, securityGroup: "gke-security-groups@example.com" });
    [cluster, pool] = [all.named("Cluster/gke"), all.named("NodePool/gke/general")];
  });

  const CIS = [
    ["5.1.4", "Cluster/gke", "binaryAuthorization.evaluationMode", "PROJECT_SINGLETON_POLICY_ENFORCE"],
    ["5.2.1", "NodePool/gke/general", "nodeConfig.serviceAccount", NODE_ACCOUNT],
    ["5.2.2", "Cluster/gke", "workloadIdentityConfig.workloadPool", "acme.svc.id.goog"],
    ["5.3.1", "Cluster/gke", "databaseEncryption", { state: "ENCRYPTED", keyName: "p/CryptoKey/gke/secrets-id" }],
    ["5.4.1", "NodePool/gke/general", "nodeConfig.workloadMetadataConfig.mode", "GKE_METADATA"],
    ["5.4.1", "NodePool/gke/general", "nodeConfig.metadata.disable-legacy-endpoints", "true"],
    ["5.5.1", "NodePool/gke/general", "nodeConfig.imageType", "COS_CONTAINERD"],
    ["5.5.2", "NodePool/gke/general", "management.autoRepair", true],
    ["5.5.3", "NodePool/gke/general", "management.autoUpgrade", true],
    ["5.5.4", "Cluster/gke", "releaseChannel.channel", "REGULAR"],
    ["5.5.5", "Cluster/gke", "enableShieldedNodes", true],
    ["5.5.6", "NodePool/gke/general", "nodeConfig.shieldedInstanceConfig.enableIntegrityMonitoring", true],
    ["5.5.7", "NodePool/gke/general", "nodeConfig.shieldedInstanceConfig.enableSecureBoot", true],
    ["5.6.1", "Cluster/gke", "enableIntranodeVisibility", true],
    ["5.6.1", "Subnetwork/gke", "logConfig.flowSampling", 0.5],
    ["5.6.2", "Cluster/gke", "networkingMode", "VPC_NATIVE"],
    ["5.6.3", "Cluster/gke", "masterAuthorizedNetworksConfig.cidrBlocks", [{ cidrBlock: "203.0.113.0/24" }]],
    ["5.6.3", "Cluster/gke", "masterAuthorizedNetworksConfig.gcpPublicCidrsAccessEnabled", false],
    ["5.6.5", "Cluster/gke", "privateClusterConfig.enablePrivateNodes", true],
    ["5.7.1", "Cluster/gke", "loggingService", "logging.googleapis.com/kubernetes"],
    ["5.7.1", "Cluster/gke", "monitoringService", "monitoring.googleapis.com/kubernetes"],
    ["5.8.1", "Cluster/gke", "masterAuth.clientCertificateConfig.issueClientCertificate", false],
    ["5.8.2", "Cluster/gke", "authenticatorGroupsConfig.securityGroup", "gke-security-groups@example.com"],
    ["5.8.3", "Cluster/gke", "enableLegacyAbac", false],
    ["5.9.2", "NodePool/gke/general", "nodeConfig.bootDiskKmsKey", "p/CryptoKey/gke/disks-id"],
    ["5.10.2", "Cluster/gke", "enableKubernetesAlpha", false],
    ["5.10.4", "Cluster/gke", "securityPostureConfig.mode", "BASIC"],
  ];
  for (const [number, name, path, value] of CIS) {
    it(`CIS ${number}: sets ${path}`, () => assert.deepEqual(at(all.named(name), path), value));
  }

  it("CIS 5.2.1: gives the nodes four roles, and none that reads buckets", () => {
    const grants = all.ofType("gcp:projects/iAMMember:IAMMember").map(({ inputs }) => inputs);
    assert.deepEqual(
      grants.sort((a, b) => a.role.localeCompare(b.role)),
      [
        "artifactregistry.reader",
        "container.defaultNodeServiceAccount",
        "monitoring.metricWriter",
        "stackdriver.resourceMetadata.writer",
      ].map((role) => ({ project: "acme", role: `roles/${role}`, member: `serviceAccount:${NODE_ACCOUNT}` })),
    );
  });

  for (const [endpoint, server] of [
    ["dns", { server: `https://${DNS_NAME}` }],
    ["private", { server: "https://10.0.0.2", "certificate-authority-data": "Q0E=" }],
  ]) {
    it(`CIS 5.6.4: has no public address with endpoint ${endpoint}, and trusts the right authority`, async () => {
      const resources = await deploy({ ...NEW, endpoint, authorizedNetworks: [] });
      const made = resources.named("Cluster/gke");
      assert.equal(at(made, "privateClusterConfig.enablePrivateEndpoint"), true);
      assert.deepEqual(at(made, "masterAuthorizedNetworksConfig.cidrBlocks"), []);
      assert.equal(at(made, "controlPlaneEndpointsConfig.dnsEndpointConfig.allowExternalTraffic"), endpoint === "dns");
      assert.deepEqual(serverOf(resources), server);
      assert.equal(providerOf(resources).clusterIdentifier, providerOf(all).clusterIdentifier);
    });
  }

  it("CIS 5.10.3: makes a sandbox pool, after an ordinary one", async () => {
    const untrusted = { sandbox: true, spot: true, min: 0, labels: { tier: 1 }, taints: { risky: { value: true } } };
    const resources = await deploy({ ...NEW, nodePools: { a: untrusted, b: {} } });
    const [a, b] = [resources.named("NodePool/gke/a"), resources.named("NodePool/gke/b")];
    const { sandboxConfig, spot, labels, taints } = at(a, "nodeConfig");
    assert.deepEqual(
      [sandboxConfig, spot, labels, taints],
      [{ type: "GVISOR" }, true, { tier: "1" }, [{ key: "risky", value: "true", effect: "NO_SCHEDULE" }]],
    );
    assert.ok(resources.follows(a, b));
  });

  // A change to any value here destroys users' clusters, nodes or keys. Undefined means that it is left to Google.
  const REPLACING = {
    "Cluster/gke": {
      name: "main",
      location: "europe-west1",
      project: undefined,
      description: undefined,
      network: "p/Network/gke-id",
      subnetwork: "p/Subnetwork/gke-id",
      ipAllocationPolicy: { clusterSecondaryRangeName: "pods", servicesSecondaryRangeName: "services" },
      networkingMode: "VPC_NATIVE",
      datapathProvider: "ADVANCED_DATAPATH",
      "privateClusterConfig.masterIpv4CidrBlock": "10.0.0.0/28",
      "privateClusterConfig.privateEndpointSubnetwork": undefined,
      defaultMaxPodsPerNode: 110,
      initialNodeCount: 1,
      "masterAuth.clientCertificateConfig.issueClientCertificate": false,
      enableKubernetesAlpha: false,
      enableAutopilot: undefined,
      confidentialNodes: undefined,
      nodePools: undefined,
    },
    "NodePool/gke/general": {
      name: "general",
      cluster: "p/Cluster/gke-id",
      location: "europe-west1",
      maxPodsPerNode: undefined,
      "nodeConfig.serviceAccount": NODE_ACCOUNT,
      "nodeConfig.oauthScopes": ["https://www.googleapis.com/auth/cloud-platform"],
      "nodeConfig.metadata": { "disable-legacy-endpoints": "true" },
      "nodeConfig.spot": false,
      "nodeConfig.preemptible": undefined,
      "nodeConfig.shieldedInstanceConfig": { enableIntegrityMonitoring: true, enableSecureBoot: true },
      "nodeConfig.bootDiskKmsKey": "p/CryptoKey/gke/disks-id",
      "nodeConfig.sandboxConfig": undefined,
      "nodeConfig.guestAccelerators": undefined,
      "nodeConfig.localSsdCount": undefined,
    },
    "Network/gke": { name: "main-gke", autoCreateSubnetworks: false, description: undefined },
    "Subnetwork/gke": {
      name: "main-gke",
      region: "europe-west1",
      description: undefined,
      ipCidrRange: "10.1.0.0/20",
      secondaryIpRanges: [
        { rangeName: "pods", ipCidrRange: "10.4.0.0/14" },
        { rangeName: "services", ipCidrRange: "10.2.0.0/20" },
      ],
    },
    "RandomId/gke/keys": { byteLength: 4, keepers: undefined, prefix: undefined },
    "KeyRing/gke": { name: "main-gke-0a1b2c3d", location: "europe-west1" },
    ...Object.fromEntries(
      ["secrets", "disks"].map((name) => [
        `CryptoKey/gke/${name}`,
        {
          name,
          keyRing: "p/KeyRing/gke-id",
          purpose: "ENCRYPT_DECRYPT",
          versionTemplate: undefined,
          importOnly: undefined,
          destroyScheduledDuration: undefined,
        },
      ]),
    ),
  };
  for (const [name, pinned] of Object.entries(REPLACING)) {
    it(`keeps every argument that would replace ${name}`, () => {
      assert.deepEqual(Object.fromEntries(Object.keys(pinned).map((key) => [key, at(all.named(name), key)])), pinned);
    });
  }

  const ORDER = [
    ["Network/gke", "Service/compute.googleapis.com"],
    ["Account/gke/nodes", "Service/iam.googleapis.com"],
    ["KeyRing/gke", "Service/cloudkms.googleapis.com"],
    ["ServiceIdentity/container.googleapis.com", "Service/container.googleapis.com"],
    ["CryptoKeyIAMMember/gke/secrets", "ServiceIdentity/container.googleapis.com"],
    ["CryptoKeyIAMMember/gke/disks", "Service/compute.googleapis.com"],
    ...["logging", "monitoring", "binaryauthorization"].map((api) => ["Cluster/gke", `Service/${api}.googleapis.com`]),
    ["Cluster/gke", "CryptoKeyIAMMember/gke/secrets"],
    ["Cluster/gke", "CryptoKeyIAMMember/gke/disks"],
    ["Cluster/gke", "IAMMember/gke/nodes/roles/container.defaultNodeServiceAccount"],
    ["NodePool/gke/general", "Cluster/gke"],
    ...["NodePool/gke/general", "RouterNat/gke", "Firewall/gke/webhooks"].map((name) => ["ConfigMap/app/a", name]),
  ];
  for (const [later, earlier] of ORDER) {
    it(`makes ${later} after ${earlier}, and deletes it first`, () =>
      assert.ok(all.follows(all.named(later), all.named(earlier))));
  }

  it("lets each of Google's agents use only its own key", () => {
    const grantOn = (key) => all.named(`CryptoKeyIAMMember/gke/${key}`).inputs;
    const role = "roles/cloudkms.cryptoKeyEncrypterDecrypter";
    const member = "serviceAccount:service-42@compute-system.iam.gserviceaccount.com";
    assert.deepEqual(grantOn("secrets"), { cryptoKeyId: "p/CryptoKey/gke/secrets-id", role, member: GKE_AGENT });
    assert.deepEqual(grantOn("disks"), { cryptoKeyId: "p/CryptoKey/gke/disks-id", role, member });
  });

  it("hardens the discarded pool too, and ignores what later shows as a replacement", () => {
    assert.equal(at(cluster, "removeDefaultNodePool"), true);
    assert.equal(at(cluster, "nodeConfig.serviceAccount"), NODE_ACCOUNT);
    assert.equal(at(cluster, "nodeConfig.shieldedInstanceConfig.enableSecureBoot"), true);
    assert.deepEqual([cluster.ignoreChanges, pool.ignoreChanges], [["nodeConfig"], ["initialNodeCount"]]);
  });

  it("sets nothing that fights upgrades, autoscaling or Dataplane V2, and owns no project's policy", () => {
    const unset = [at(cluster, "minMasterVersion"), at(cluster, "networkPolicy"), at(pool, "version")];
    assert.deepEqual([...unset, at(pool, "nodeCount")], [undefined, undefined, undefined, undefined]);
    assert.deepEqual(at(pool, "autoscaling"), { minNodeCount: 1, maxNodeCount: 3 });
    assert.doesNotMatch([...all].map(({ type }) => type).join(), /Policy|IAMBinding/);
    const apis = all.ofType("gcp:projects/service:Service");
    assert.deepEqual([...new Set(apis.map(({ inputs }) => inputs.disableOnDestroy))], [false]);
  });

  it("opens webhook ports from the control plane to its own nodes only", () => {
    const { sourceRanges, targetTags, allows } = all.named("Firewall/gke/webhooks").inputs;
    assert.deepEqual([sourceRanges, targetTags], [["10.0.0.0/28"], at(pool, "nodeConfig.tags")]);
    assert.deepEqual(allows, [{ protocol: "tcp", ports: ["8443", "9443", "15017"] }]);
  });

  it("reaches it by the exec plugin, under an identifier from config alone", () => {
    const { kubeconfig, clusterIdentifier } = providerOf(all);
    const { user } = JSON.parse(kubeconfig).users[0];
    assert.deepEqual([Object.keys(user), user.exec.command], [["exec"], "gke-gcloud-auth-plugin"]);
    assert.deepEqual(serverOf(all), { server: "https://198.51.100.1", "certificate-authority-data": "Q0E=" });
    assert.equal(clusterIdentifier, "gke/acme/europe-west1/main");
  });

  it("protects the cluster, its pools and its keys until `protect: false`", async () => {
    const names = "Account/gke/nodes Cluster/gke CryptoKey/gke/disks CryptoKey/gke/secrets KeyRing/gke Network/gke";
    const more = "NodePool/gke/general RandomId/gke/keys Subnetwork/gke holds-protected-data";
    assert.equal(protectedIn(all).join(" ").replaceAll("p/", ""), `${names} ${more}`);
    assert.ok(all.follows(all.named("holds-protected-data"), all.named("ConfigMap/app/a")));

    const open = await deploy({ ...NEW, protect: false });
    assert.deepEqual(protectedIn(open), []);
    assert.deepEqual(
      [cluster.inputs.deletionProtection, open.named("Cluster/gke").inputs.deletionProtection],
      [true, false],
    );
  });

  it("lets one pool go while the rest stays protected", async () => {
    const resources = await deploy({ ...NEW, nodePools: { a: {}, b: { protect: false } } });
    assert.deepEqual(protectedIn(resources.ofType("gcp:container/nodePool:NodePool")), ["p/NodePool/gke/a"]);
  });

  it("leaves the user's own network alone, and makes no rule without ports, which would open all", async () => {
    const network = { name: "shared", subnetwork: "europe", podRange: "ours" };
    const resources = await deploy({ ...NEW, network, ranges: { controlPlane: "10.9.0.0/28" }, webhookPorts: [] });
    const { inputs } = resources.named("Cluster/gke");
    assert.doesNotMatch([...resources].map(({ type }) => type).join(), /gcp:compute/);
    assert.deepEqual(
      [inputs.network, inputs.subnetwork, inputs.ipAllocationPolicy],
      ["shared", "europe", { clusterSecondaryRangeName: "ours" }],
    );
  });

  it("keeps a zonal cluster's subnet and keys in its region", async () => {
    const resources = await deploy({ ...NEW, location: "europe-west1-b" });
    const places = [at(resources.named("Subnetwork/gke"), "region"), at(resources.named("KeyRing/gke"), "location")];
    assert.deepEqual(places, ["europe-west1", "europe-west1"]);
  });

  it("works as a component on its own", async () => {
    const program = () => new Manifests("app", { cluster: new Cluster("p", NEW), yaml: YAML });
    const resources = await underMocks(program, { state, call });
    assert.ok(resources.follows(resources.named("ConfigMap/app/a"), resources.named("NodePool/gke/general")));
  });
});
