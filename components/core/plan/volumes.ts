// The kinds of Kubernetes' own that hold data.
import { isMap, isPlain, listAt, stableJson } from "../config/values";
import { kindOf } from "./names";
import type { Manifest } from "./types";

/** A StatefulSet's claims outlive it, but one of another name or namespace starts with empty ones. */
export const VOLUME_KINDS: Record<string, (object: Manifest) => boolean> = {
  "PersistentVolumeClaim.": () => true,
  "PersistentVolume.": () => true,
  "StatefulSet.apps": (object) => listAt(object, ["spec", "volumeClaimTemplates"]).length > 0,
};

/** All that a volume has beside these is its source. */
const BESIDE_SOURCE = /^(capacity|accessModes|claimRef|mountOptions|nodeAffinity|volumeMode|\w+(Policy|ClassName))$/;

/** The fields of `spec` for whose change the provider deletes the object and makes it again. */
const FIXED: Record<string, { test(field: string): boolean }> = {
  "PersistentVolumeClaim.": /^(storageClassName|accessModes|selector|volumeName)$/,
  "PersistentVolume.": { test: (field) => !BESIDE_SOURCE.test(field) },
  "StatefulSet.apps": /^(volumeClaimTemplates|selector|serviceName|podManagementPolicy|revisionHistoryLimit)$/,
};

/** The first field that differs and cannot change in place. One that is known only at deployment does not count. */
export function fixedFieldChanged({ spec: before }: Manifest, after: Manifest): string | undefined {
  const { spec } = after;
  if (!isMap(before) || !isMap(spec)) return undefined;
  return Object.keys({ ...before, ...spec }).find((field) => {
    const [was, now] = [before[field] ?? null, spec[field] ?? null];
    return FIXED[kindOf(after)]?.test(field) && isPlain(now) && stableJson(was) !== stableJson(now);
  });
}
