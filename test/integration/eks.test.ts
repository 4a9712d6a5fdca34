// AWS's own resources cannot be tested here. These are the parts of an EKS cluster that meet Kubernetes.
import assert from "node:assert/strict";
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { parse } from "yaml";
import { kubeconfigOf } from "../../components/cluster/eks/kubeconfig";
import { useCluster } from "../support/cluster";
import { NEW } from "../support/eks";
import { folderOf, objectOf, planOf } from "../support/plan";
import { SANDBOX, TestStack } from "../support/stack";

describe("EKS's kubeconfig and StorageClass, through the real engine", function () {
  const cluster = useCluster(this);
  let stack, folder;

  before(() => {
    const { clusters, users } = parse(readFileSync(cluster.sandbox.kubeconfig, "utf8"));
    const { server, "certificate-authority-data": authority } = clusters[0].cluster;
    const { token } = users[0].user;
    folder = folderOf({
      kubeconfig: kubeconfigOf(NEW, { server, authority, region: "eu-central-1" }),
      // Stands in for the AWS CLI, with the token of this suite's own API server.
      aws: `#!/bin/sh\necho "$*" >> "$0.log"\ncat "$0.json"\n`,
      "aws.json": JSON.stringify({
        apiVersion: "client.authentication.k8s.io/v1beta1",
        kind: "ExecCredential",
        status: { token },
      }),
    });
    chmodSync(join(folder, "aws"), 0o755);
    cluster.env.PATH = folder + delimiter + cluster.env.PATH;

    const { metadata, ...storageClass } = objectOf(planOf({ cluster: NEW }), "StorageClass/gp3");
    const object = { ...storageClass, metadata: { ...metadata, labels: undefined } };
    stack = new TestStack(cluster, "eks", { "class.yaml": JSON.stringify(object) }).configure({
      cluster: { ...SANDBOX, context: NEW.name, kubeconfig: join(folder, "kubeconfig") },
      workloads: { storage: { type: "manifests", files: ["class.yaml"] } },
    });
  });

  it("gets in by the exec plugin, and stores no token", async () => {
    await stack.up();
    const calls = new Set(readFileSync(join(folder, "aws.log"), "utf8").trim().split("\n"));
    assert.deepEqual([...calls], ["--region eu-central-1 eks get-token --cluster-name platform --output json"]);
    await stack.assertHidden(JSON.parse(readFileSync(join(folder, "aws.json"), "utf8")).status.token);
  });

  it("gives a claim without a class the encrypted one", async () => {
    await stack.assertNothingPruned();
    await cluster.apply({
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "data", namespace: "shop" },
      spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
    });
    const { storageClassName } = (await cluster.get("v1", "PersistentVolumeClaim", "shop/data")).spec;
    const { parameters } = await cluster.get("storage.k8s.io/v1", "StorageClass", storageClassName);
    assert.deepEqual(parameters, { type: "gp3", encrypted: "true" });
  });
});
