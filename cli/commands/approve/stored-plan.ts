// tofu-controller stores a run's plan as gzipped JSON, in as many Secrets as it takes.
import { gunzipSync } from "node:zlib";
import type { LiveObject } from "../../../components/core/plugins/live";
import type { ClusterApi } from "../../../components/kube/api";
import type { TofuRun } from "../../../components/operators/tofu-controller/readiness";
import type { JsonPlan } from "./describe-plan";

const PREFIX = "infra.contrib.fluxcd.io/plan";

/** Returns undefined unless the stored plan has this id. */
export async function readPlan(
  api: ClusterApi,
  { metadata, spec }: TofuRun,
  id: string,
): Promise<JsonPlan | undefined> {
  const collection = { apiVersion: "v1", kind: "Secret", namespace: metadata.namespace };
  const note = (secret: LiveObject, key: string): string | undefined => secret.metadata.annotations?.[key];
  // Match on annotations, because the controller shortens a long name in the labels.
  const chunks = (await api.listWhole(collection, { labelSelector: `${PREFIX}-name` }))
    .filter((secret) => note(secret, `${PREFIX}-full-name`) === `${metadata.name}.json`)
    .filter((secret) => note(secret, `${PREFIX}-full-workspace`) === (spec?.workspace || "default"))
    .filter((secret) => note(secret, "savedPlan") === id)
    .sort((a, b) => Number(note(a, `${PREFIX}-chunk`)) - Number(note(b, `${PREFIX}-chunk`)))
    .map(({ data }) => Buffer.from(data?.tfplan ?? "", "base64"));
  try {
    return JSON.parse(gunzipSync(Buffer.concat(chunks)).toString()) as JsonPlan;
  } catch {
    // No plan is stored, or a chunk is missing.
    return undefined;
  }
}
