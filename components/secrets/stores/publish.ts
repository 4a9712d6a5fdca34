// Writes a secret into a cloud's store, as one JSON object.
import { z } from "zod";
import { failWith } from "../../config/problems";
import { derive, isMap, mapValues, stableJson, type ValueMap } from "../../config/values";
import type { Draft, UnitDraft } from "../../plan/draft";
import type { SecretSpec } from "../schema";
import { awsPublisher, toAws } from "./aws";
import { gcpPublisher, toGcp } from "./gcp";
import type { Publisher } from "./type";

export const publishSchema = z.discriminatedUnion("type", [toAws, toGcp]);

type Publish = z.output<typeof publishSchema>;

const PUBLISHERS: Record<Publish["type"], Publisher<Publish>> = {
  "aws-secrets-manager": awsPublisher,
  "gcp-secret-manager": gcpPublisher,
};
const MOST_BYTES = 65_536;
const TOO_LARGE = "would store more than 64 KiB, which the store refuses; split the secret";
/** After its Secrets, from which its values may have to be read. */
const STAGE = 100;

/** `values` is undefined if the secret's keys are not known. */
export function planPublish(secret: SecretSpec, values: ValueMap | undefined, unit: UnitDraft, draft: Draft): void {
  const { publish, protect } = secret;
  if (!publish) return;
  const { key } = unit.unit;
  const path = [...unit.unit.path, "publish"];
  if (!values) return draft.report.error(path, "must know the secret's keys; list them in `from.keys`");
  if (leastBytes(secret) > MOST_BYTES) draft.report.error(path, TOO_LARGE);
  checkOthers(key, publish, draft);

  const json = derive(values, (known) => {
    const text = stableJson(known);
    return Buffer.byteLength(text) > MOST_BYTES ? failWith(draft.origin, path, TOO_LARGE) : text;
  });
  const options = { protect, path, stage: STAGE };
  PUBLISHERS[publish.type].plan(publish, { name: publish.name ?? key, json, unit, draft, options });
}

/** The size of what is known before deployment. */
function leastBytes({ data = {} }: SecretSpec): number {
  const known = mapValues(data, (value) => {
    if (typeof value === "string") return value;
    return isMap(value) ? "x".repeat(value.generate.length) : "";
  });
  return Buffer.byteLength(stableJson(known));
}

function checkOthers(key: string, publish: Publish, { spec, report }: Draft): void {
  const placeOf = (owner: string, target: Publish): string =>
    stableJson([target.type, PUBLISHERS[target.type].place(target), target.name ?? owner]);
  const place = placeOf(key, publish);

  for (const [other, secret] of spec.secrets) {
    const { from, publish: theirs } = secret ?? {};
    if (theirs && other > key && placeOf(other, theirs) === place)
      report.error(["secrets", other, "publish"], `writes where secrets.${key} does; give it another \`name\``);

    if (from?.type !== publish.type || typeof from.id !== "string") continue;
    const home = from.type === "aws-secrets-manager" ? from.region : from.project;
    if (stableJson([from.type, home, from.id]) !== place) continue;
    report.error(
      ["secrets", other, "from", "id"],
      `is published by secrets.${key}, so it is not there to be read at first; use \${secrets.${key}.KEY} in \`data\``,
    );
  }
}
