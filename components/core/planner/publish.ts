// Writes a secret into a cloud's store, as one JSON object.
import { derive } from "../config/derive";
import { defineFunction } from "../config/functions";
import { failAt, type Path } from "../config/problems";
import { isMap, mapValues, stableJson, type Json, type ValueMap } from "../config/values";
import type { Draft } from "../draft/draft";
import type { Catalog } from "../plugins/catalog";
import type { PlanContext } from "../plugins/plugin";
import { keptName, secretPath, type SecretSpec } from "../spec/secret";

type Publish = NonNullable<SecretSpec["publish"]>;

const MOST_BYTES = 65_536;
const TOO_LARGE = "would store more than 64 KiB, which the store refuses; split the secret";
/** The store is written after the secret's Kubernetes Secrets, because its values may have to be read from them. */
const STAGE = 100;

const storedJson = defineFunction("stored-json", ({ values, path }: { values: Json; path: Path }) => {
  const text = stableJson(values);
  return Buffer.byteLength(text) > MOST_BYTES ? failAt(path, TOO_LARGE) : text;
});

/** `values` is undefined if the secret's keys are not known. */
export function planPublish(
  secret: SecretSpec,
  values: ValueMap | undefined,
  { unit, draft }: PlanContext,
  catalog: Catalog,
): void {
  const { publish, protect } = secret;
  if (!publish) return;
  const { key } = unit.unit;
  const path = [...unit.unit.path, "publish"];
  if (!values) return draft.report.error(path, "must know the secret's keys; list them in `from.keys`");
  if (leastBytes(secret) > MOST_BYTES) draft.report.error(path, TOO_LARGE);
  checkOthers(key, publish, draft, catalog);

  const json = derive({ values, path: [...path] }, storedJson);
  const options = { protect, path, stage: STAGE };
  catalog.stores
    .of(publish)
    .plan({ key, path, spec: publish }, { name: publish.name ?? keptName(key, secret), json, unit, draft, options });
}

/** A lower bound for the secret's size: the bytes that are known before deployment. */
function leastBytes({ data = {} }: SecretSpec): number {
  const known = mapValues(data, (value) => {
    if (typeof value === "string") return value;
    return isMap(value) ? "x".repeat(value.generate.length) : "";
  });
  return Buffer.byteLength(stableJson(known));
}

function checkOthers(key: string, publish: Publish, { spec, report }: Draft, catalog: Catalog): void {
  const placeOf = (owner: string, target: Publish): string =>
    stableJson([
      target.type,
      catalog.stores.of(target).locationOf(target),
      target.name ?? keptName(owner, spec.secrets.get(owner)),
    ]);
  const place = placeOf(key, publish);

  for (const [other, secret] of spec.secrets) {
    const { from, publish: theirs } = secret ?? {};
    if (theirs && other > key && placeOf(other, theirs) === place)
      report.error(
        [...secretPath(other, spec.secrets), "publish"],
        `writes where secrets.${key} does; give it another \`name\``,
      );

    const read = from && catalog.origins.of(from).storedAt?.(from);
    if (!read || stableJson([from.type, read.location, read.name]) !== place) continue;
    report.error(
      [...secretPath(other, spec.secrets), "from", "id"],
      `is published by secrets.${key}, so it is not there to be read at first; use \${secrets.${key}.KEY} in \`data\``,
    );
  }
}
