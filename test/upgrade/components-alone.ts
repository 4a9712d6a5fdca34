// A program with each component on its own. Its names are recorded, so add to it and change nothing.
import * as pulumi from "@pulumi/pulumi";

export function componentsAlone(slipway) {
  const vaults = { main: { address: "https://vault.example.com", auth: { type: "kubernetes", role: "apps" } } };
  const cluster = new slipway.Cluster("main", { type: "existing", context: "test", vaults });
  const parent = new pulumi.ComponentResource("acme:index:Team", "team");

  new slipway.Operator("cert-manager", { cluster });
  new slipway.Bucket("alone", { type: "gcs", location: "EU" });
  new slipway.Bucket("joined", { cluster, type: "s3" });
  const login = new slipway.Secret("login", { cluster, data: { password: { generate: {} } } });
  new slipway.TerraformRun(
    "network",
    {
      cluster,
      backend: { type: "kubernetes" },
      module: { source: "git::https://example.com/modules.git//vpc?ref=v1.0.0" },
      variables: { password: login.ref("password") },
    },
    { parent },
  );
  new slipway.Issuer("ca", { cluster, ca: {} });
  new slipway.Certificate("api", { cluster, hosts: ["api.example.com"], issuer: "ca" });
  new slipway.Kafka("events", { cluster, bootstrapServers: "kafka:9092", topics: { orders: {} } });
  new slipway.Akhq("console", { cluster, clusters: ["events"], login: { type: "basic", username: "admin" } });
  new slipway.Nifi("ingest", { cluster, version: "2.6.0" });
  new slipway.CsiSecrets("mounted", {
    cluster,
    provider: "vault",
    parameters: { roleName: "shop", objects: [{ objectName: "key", secretPath: "apps/data/api", secretKey: "key" }] },
  });
  new slipway.HelmChart("grafana", {
    cluster,
    chart: "grafana",
    repository: "https://charts.example.com",
    version: "8.5.2",
  });
  new slipway.Manifests("extras", { cluster, yaml: "{ apiVersion: v1, kind: ConfigMap, metadata: { name: a } }" });
}
