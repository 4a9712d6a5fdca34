// A config with one NiFi.
import { objectOf, planOf } from "./plan";

export const V1 = { version: "1.28.1", zookeeper: "zookeeper.data:2181" };
export const OIDC = {
  type: "oidc",
  discoveryUrl: "https://login.example.com/.well-known/openid-configuration",
  clientId: "nifi",
  clientSecret: "${secrets.app.client}",
  admins: ["Admin+1@example.com"],
};
export const REGISTRIES = { main: { url: "http://registry.data:18080" } };
export const FLOW = { registry: "main", bucketId: "b", flowId: "f", version: 3 };
export const CLUSTER = "NifiCluster/data/ingest";

export const config = (settings = {}, { workloads = {}, ...rest } = {}) => ({
  secrets: { app: { data: { client: "marker-client", db: "marker-db" }, namespaces: ["other"] } },
  workloads: { ingest: { type: "nifi", namespace: "data", version: "2.6.0", ...settings }, ...workloads },
  ...rest,
});
export const plan = (settings?, rest?) => planOf(config(settings, rest));
export const clusterOf = (settings?, rest?) => objectOf(plan(settings, rest), CLUSTER).spec;
export const decode = (text) => Buffer.from(text, "base64").toString();
export const patched = (spec, settings = {}) => config({ patches: { NifiCluster: { spec } }, ...settings });
