// tofu-controller stores a run's plan as gzipped JSON, in as many Secrets as it takes.
import { gunzipSync } from "node:zlib";
import type { LiveObject } from "../../../components/core/plugins/live";
import type { ClusterApi } from "../../../components/kube/api";
import type { TofuRun } from "../../../components/operators/tofu-controller/readiness";
import type { JsonPlan } from "./describe-plan";

const PREFIX = "infra.contrib.fluxcd.io/plan";

/** Undefined unless the plan with this id is there. */
export async function readPlan(
  api: ClusterApi,
  { metadata, spec }: TofuRun,
  id: string,
): Promise<JsonPlan | undefined> {
  const collection = { apiVersion: "v1", kind: "Secret", namespace: metadata.namespace };
  const note = (secret: LiveObject, key: string): string | undefined => secret.metadata.annotations?.[key];
  // The labels are shortened for a long name, and the annotations are not.
  const chunks = (await api.listWhole(collection, { labelSelector: `${PREFIX}-name` }))
    .filter((secret) => note(secret, `${PREFIX}-full-name`) === `${metadata.name}.json`)
    .filter((secret) => note(secret, `${PREFIX}-full-workspace`) === (spec?.workspace || "default"))
    .filter((secret) => note(secret, "savedPlan") === id)
    .sort((a, b) => Number(note(a, `${PREFIX}-chunk`)) - Number(note(b, `${PREFIX}-chunk`)))
    .map(({ data }) => Buffer.from(data?.tfplan ?? "", "base64"));
  try {
    return JSON.parse(gunzipSync(Buffer.concat(chunks)).toString()) as JsonPlan;
  } catch {
    // There is none, or a chunk is missing.
    return undefined;
  }
}
