// Pods that read a Secret once, when they start, as most servers do.
import assert from "node:assert/strict";
import { BUSYBOX } from "./node";

/** A Deployment whose pod prints one key of a Secret. */
export const readerOf = (name: string, secretName: string, key: string) =>
  JSON.stringify({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name },
    spec: {
      selector: { matchLabels: { name } },
      template: {
        metadata: { labels: { name } },
        spec: {
          terminationGracePeriodSeconds: 0,
          containers: [
            {
              name,
              image: BUSYBOX,
              command: ["sh", "-c", `cat /secret/${key}; echo; touch /tmp/read; exec sleep 86400`],
              readinessProbe: { exec: { command: ["test", "-f", "/tmp/read"] }, periodSeconds: 1 },
              volumeMounts: [
                { name: "secret", mountPath: "/secret" },
                { name: "tmp", mountPath: "/tmp" },
              ],
            },
          ],
          volumes: [
            { name: "secret", secret: { secretName } },
            { name: "tmp", emptyDir: {} },
          ],
        },
      },
    },
  });

/** The name of that Deployment's only pod, and what it read. */
export async function seenBy(node, namespace: string, name: string) {
  const pods = (await node.list("v1", "Pod", namespace)).filter(
    ({ metadata }) => metadata.labels.name === name && !metadata.deletionTimestamp,
  );
  assert.equal(pods.length, 1, `${name} has ${pods.length} pods`);
  const pod = pods[0].metadata.name;
  return { pod, value: (await node.kubectl(["logs", "--namespace", namespace, pod])).trim() };
}
