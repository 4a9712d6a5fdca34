// What an install or upgrade will send to the API server, and what the server says to that in a dry run.
import { isMap, own, stableJson, type Json, type Value, type ValueMap } from "../core/config/values";
import { withoutNulls } from "../core/plan/charts";
import { describeObject } from "../core/plan/names";
import type { Manifest } from "../core/plan/types";
import { ApiError, type ClusterApi } from "./api";
import { isShared, keyOf, locate } from "./helm-manifest";
import { redactor } from "./readiness/redact";

export interface Change {
  object: Manifest;
  /** A merge patch from the stored object to this one. Missing if the release does not have the object yet. */
  patch?: ValueMap;
}

const DRY_RUN = { dryRun: "All", fieldValidation: "Ignore" };
/** The API server quotes a whole object or patch in some refusals. That may hold values that the config no longer has. */
const QUOTED_OBJECT = /(?<=Invalid value: )(?:"(?:\{|map\[)|[\w.&[\]]*\{).*[}\]]"?(?=: )/s;
/** The chart may bring what a Pod lacks here, and its name may well equal a secret, such as a user name. */
const NOT_YET = /serviceaccount ".*" not found|no PriorityClass with name|RuntimeClass ".*" not found/;

export function changesBetween(stored: Manifest[], rendered: Manifest[], namespace: string): Change[] {
  const before = new Map(stored.map((object) => [keyOf(object, namespace), object]));
  const bodyOf = (object: Manifest): ValueMap =>
    withoutNulls({ ...object, metadata: { ...object.metadata, namespace: undefined } });
  return rendered.flatMap((object) => {
    const was = before.get(keyOf(object, namespace));
    if (!was) return [{ object }];
    // A stored CRD is read without its spec.
    const patch = isShared(object) ? {} : patchBetween(bodyOf(was), bodyOf(object));
    return Object.keys(patch).length > 0 ? [{ object, patch }] : [];
  });
}

function patchBetween(was: ValueMap, now: ValueMap): ValueMap {
  const entries = Object.keys({ ...was, ...now }).flatMap((key): [string, Value][] => {
    const [from, to] = [own(was, key), own(now, key)];
    if (stableJson(from) === stableJson(to)) return [];
    return [[key, isMap(from) && isMap(to) ? patchBetween(from, to) : (to ?? null)]];
  });
  return Object.fromEntries(entries);
}

/**
 * The refusals that would show a secret if Helm met them, cleaned. The others are left to Helm, since they may not
 * hold for it: a hook may clear the way, or an earlier object of the chart.
 */
export async function revealingRefusals(
  api: ClusterApi,
  { changes, hooks, namespace }: { changes: Change[]; hooks: Manifest[]; namespace: string },
  secrets: string[],
): Promise<string[]> {
  const hide = redactor(secrets);
  const attempt = async ({ object, patch }: Change, isHook = false): Promise<string[]> => {
    const ref = await locate(api, object, namespace);
    if (!ref) return [];
    // The server adds to a Pod's lists, which a plain merge would take away.
    const format = ref.kind === "Pod" ? "strategic-merge-patch+json" : "merge-patch+json";
    try {
      const patched = !isHook && (await api.patch(ref, format, patch ?? object, DRY_RUN));
      if (!patched) await api.create(ref, object as Json, DRY_RUN);
      return [];
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const cleaned = hide(error.message).replace(QUOTED_OBJECT, "[not shown]");
      const isRefusal = error.status !== undefined && error.status !== 409 && !NOT_YET.test(error.message);
      return isRefusal && cleaned !== error.message ? [`${hide(describeObject(ref))}: ${cleaned}`] : [];
    }
  };
  const all = [...changes.map((change) => attempt(change)), ...hooks.map((object) => attempt({ object }, true))];
  return (await Promise.all(all)).flat();
}
