// A Pulumi program that uses components on their own, with outputs of other resources as their arguments.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import { Cluster, Secret, TerraformRun } from "slipway";

const suffix = new random.RandomId("suffix", { byteLength: 4 });
const password = new random.RandomPassword("password", { length: 32, special: false });

const cluster = new Cluster("main", { type: "existing", context: new pulumi.Config().require("context") });

const login = new Secret("login", { cluster, data: { password: password.result } });

// Its operators, its namespace and a copy of the secret come with it.
const database = new TerraformRun("database", {
  cluster,
  namespace: "orders",
  backend: { type: "kubernetes" },
  module: { source: "git::https://github.com/acme/modules.git//postgres?ref=v1.0.0" },
  variables: {
    identifier: pulumi.interpolate`orders-${suffix.hex}`,
    // It reaches the run through a Kubernetes Secret, and is never in the run's own object.
    password: login.value("password"),
  },
  outputs: { endpoint: { sensitive: false } },
  transform(manifest) {
    manifest.metadata.annotations = { ...manifest.metadata.annotations, "example.com/owner": "orders" };
  },
});

// A resource of your own on the same cluster. It is made after the run, whose output it holds.
new k8s.core.v1.ConfigMap(
  "orders",
  { metadata: { namespace: database.namespace }, data: { endpoint: database.output("endpoint") } },
  { provider: cluster.provider },
);

export const namespace = database.namespace;
