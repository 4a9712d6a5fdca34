import { join } from "node:path";
import type { Layout } from "../paths";
import { credentialFiles } from "./credentials";
import { LOOPBACK, SERVICE_RANGE } from "./ports";
import type { Ports } from "./record";

/** Those that are of use without a node. */
export const CONTROLLERS = [
  "garbagecollector",
  "namespace",
  "serviceaccount",
  "serviceaccount-token",
  // Fills the admin, edit and view roles, which operators extend.
  "clusterrole-aggregation",
  // These remove the finalizers that the API server puts on every volume and claim.
  "pvc-protection",
  "pv-protection",
];

export function etcdFlags(layout: Layout, ports: Ports): string[] {
  const client = `http://${LOOPBACK}:${ports.etcd}`;
  const peer = `http://${LOOPBACK}:${ports.etcdPeer}`;
  return [
    `--data-dir=${join(layout.controlPlane, "etcd")}`,
    `--listen-client-urls=${client}`,
    `--advertise-client-urls=${client}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    // A lone member still waits out an election when it restarts.
    "--heartbeat-interval=50",
    "--election-timeout=250",
  ];
}

export function apiServerFlags(layout: Layout, ports: Ports): string[] {
  const files = credentialFiles(layout);
  return [
    `--etcd-servers=http://${LOOPBACK}:${ports.etcd}`,
    `--bind-address=${LOOPBACK}`,
    `--secure-port=${ports.apiServer}`,
    `--cert-dir=${files.certificateDir}`,
    `--token-auth-file=${files.tokens}`,
    "--anonymous-auth=false",
    "--authorization-mode=RBAC",
    "--service-account-issuer=https://kubernetes.default.svc",
    `--service-account-key-file=${files.serviceAccountKey}`,
    `--service-account-signing-key-file=${files.serviceAccountKey}`,
    `--service-cluster-ip-range=${SERVICE_RANGE}`,
    // As on real clusters; CSI drivers need it.
    "--allow-privileged=true",
    "--profiling=false",
  ];
}

export function controllerManagerFlags(
  files: Record<"kubeconfig" | "serviceAccountKey" | "certificate", string>,
): string[] {
  return [
    `--kubeconfig=${files.kubeconfig}`,
    `--service-account-private-key-file=${files.serviceAccountKey}`,
    `--root-ca-file=${files.certificate}`,
    "--secure-port=0",
    "--leader-elect=false",
    // At the default of 20 calls a second, deletions wait on the garbage collector.
    "--kube-api-qps=500",
    "--kube-api-burst=1000",
  ];
}
