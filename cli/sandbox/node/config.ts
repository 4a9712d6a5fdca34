// What the node's programs read as they start. Paths are as they see them; isolate.sh lays those out.
import { CONTEXT } from "../control-plane/credentials";
import { NODE_ADDRESS, POD_RANGE, SERVICE_RANGE } from "../control-plane/ports";

export const NODE_NAME = "slipway";
export const BUSYBOX_IMAGE = "local.test/busybox:1";
export const PAUSE_IMAGE = "local.test/pause:1";

/** The machine's id of the node's root. The 65,535 after it are the node's other users. */
export const FIRST_ID = 200_000;

export const BIN = "/run/slipway/bin";
export const CONFIG = "/run/slipway/data/config";
const DEBIAN = "/run/slipway/debian";
const BRIDGE = "cni0";
const DOMAIN = "cluster.local";

const SYSTEM_PATH = ["/usr/sbin", "/usr/bin", "/sbin", "/bin"];
const MULTIARCH = process.arch === "arm64" ? "aarch64-linux-gnu" : "x86_64-linux-gnu";

export const NODE_ENV = {
  PATH: [BIN, ...SYSTEM_PATH.map((dir) => DEBIAN + dir), ...SYSTEM_PATH].join(":"),
  LD_LIBRARY_PATH: `${DEBIAN}/usr/lib/${MULTIARCH}:${DEBIAN}/lib/${MULTIARCH}`,
  NODE_NAME,
  NODE_ADDRESS,
  SERVICE_RANGE,
  BRIDGE,
};

const CONTAINERD = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
# A user namespace allows none of these.
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "${DEBIAN}/usr/lib/cni"
conf_dir = "${CONFIG}"
`;

const NETWORK = {
  cniVersion: "1.0.0",
  name: "slipway",
  plugins: [
    {
      type: "bridge",
      bridge: BRIDGE,
      isDefaultGateway: true,
      hairpinMode: true,
      // Leases are kept in /run, so that they end with the pods that hold them.
      ipam: { type: "host-local", subnet: POD_RANGE, gateway: NODE_ADDRESS, dataDir: "/run/cni-leases" },
    },
  ],
};

const KUBELET = {
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  featureGates: { KubeletInUserNamespace: true },
  containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: "AlwaysAllow" },
  clusterDNS: [NODE_ADDRESS],
  clusterDomain: DOMAIN,
  resolvConf: "",
  volumePluginDir: "/var/lib/volume-plugins",
  cgroupDriver: "cgroupfs",
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  localStorageCapacityIsolation: false,
  makeIPTablesUtilChains: false,
  // A full disk must cost no pod and no image, as an image cannot be pulled again.
  evictionHard: { "memory.available": "0%", "nodefs.available": "0%", "imagefs.available": "0%" },
  imageGCHighThresholdPercent: 100,
};

const PROXY = {
  apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
  kind: "KubeProxyConfiguration",
  clientConnection: { kubeconfig: `${CONFIG}/kubeconfig` },
  clusterCIDR: POD_RANGE,
  mode: "nftables",
  nftables: {
    // Replies then return through the node, also where the kernel does not filter what crosses a bridge.
    masqueradeAll: true,
    // At the default, a Service still leads to the old pod for up to a second after a rollout.
    minSyncPeriod: "10ms",
  },
  // Zero leaves these alone. They are the machine's settings.
  conntrack: { maxPerCore: 0, min: 0, tcpEstablishedTimeout: "0s", tcpCloseWaitTimeout: "0s" },
};

const COREFILE = `${DOMAIN} in-addr.arpa {
  bind ${NODE_ADDRESS}
  errors
  kubernetes {
    kubeconfig ${CONFIG}/kubeconfig ${CONTEXT}
    pods insecure
  }
}
. {
  bind ${NODE_ADDRESS}
  template ANY ANY {
    rcode NXDOMAIN
  }
}
`;

/** The files of the config folder, by name. */
export const CONFIG_FILES = {
  "containerd.toml": CONTAINERD,
  "network.conflist": JSON.stringify(NETWORK, null, 2),
  "kubelet.yaml": JSON.stringify(KUBELET, null, 2),
  "kube-proxy.yaml": JSON.stringify(PROXY, null, 2),
  Corefile: COREFILE,
  "resolv.conf": `nameserver ${NODE_ADDRESS}\nsearch svc.${DOMAIN} ${DOMAIN}\noptions ndots:5\n`,
};

/** A claim that names no class gets a folder from the controller manager's own provisioner. */
export const STORAGE_CLASS = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: "kubernetes.io/host-path",
};
