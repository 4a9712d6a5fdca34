// Settings that cannot change on a running NiFi. Each is stored in an annotation and compared on the next `up`.
import type { Pin } from "../../core/plan/types";
import type { WorkloadContext } from "../../core/plugins/workload";
import { keptName } from "../../core/spec/secret";
import { mebibytes, type NifiWorkload } from "./schema";

export function pinsOf(
  { name, namespace, spec }: NifiWorkload,
  zookeeperPath: string | undefined,
  sizes: Record<string, string>,
  context: WorkloadContext,
): { annotations: Record<string, string>; pins: Pin[] } {
  const annotations: Record<string, string> = {};
  const pins: Pin[] = [];
  const pin = (key: string, value: string, at: string[], message: string, rule: Partial<Pin> = {}): void => {
    const annotation = `slipway/${key}`;
    const override = `, or to go ahead run \`kubectl annotate nificluster ${name} --namespace ${namespace} ${annotation}-\``;
    const { severity = "error" } = rule;
    annotations[annotation] = value;
    pins.push({
      ...rule,
      annotation,
      path: context.at(...at),
      severity,
      message: message + (severity === "error" ? override : ""),
    });
  };

  const { source } = spec.sensitiveKey ?? {};
  pin(
    "sensitive-key-from",
    source?.type === "secret"
      ? `${keptName(source.name, context.stack.secrets.get(source.name))}.${source.key}`
      : "generated",
    ["sensitiveKey"],
    "is not the key that the flow is encrypted with, and NiFi would not start; put it back",
  );
  pin(
    "state-in",
    zookeeperPath ? `zookeeper:${zookeeperPath}` : "kubernetes",
    [spec.zookeeperPath ? "zookeeperPath" : "zookeeper"],
    "moves the cluster's state, so processors would forget what they have read; put it back",
  );
  pin(
    "storage-class",
    spec.storage.className ?? "(default)",
    ["storage", "className"],
    "reaches only new nodes, as a claim keeps its class; replace the old claims yourself to move them",
    { severity: "warning" },
  );
  pin(
    "major-version",
    spec.version.slice(0, 1),
    ["version"],
    "is NiFi 1, which cannot run on the data of NiFi 2; put it back",
    { when: "lower" },
  );
  for (const [volume, size] of Object.entries(sizes)) {
    const [key, value] = [`${volume}-mebibytes`, String(mebibytes(size))];
    const at = ["storage", volume in spec.storage ? volume : "size"];
    pin(key, value, at, "is smaller than before, and a claim cannot shrink; put it back", { when: "lower" });
    const byHand = `reaches only new nodes, as NiFiKop resizes no retained claim; expand those labelled nifi_cr=${name} yourself`;
    pin(key, value, at, byHand, { when: "higher", severity: "warning" });
  }
  return { annotations, pins };
}
