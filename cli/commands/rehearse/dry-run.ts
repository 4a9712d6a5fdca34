// Has the API server judge one object, and says which fields it objects to.
import type { Path } from "../../../components/core/config/problems";
import { isMap, valueAt, type Json, type Value } from "../../../components/core/config/values";
import { refOf } from "../../../components/core/plan/names";
import type { Manifest } from "../../../components/core/plan/types";
import { ApiError, type ClusterApi } from "../../../components/kube/api";

export interface Objection {
  /** Empty if it is about the whole object. */
  field: Path;
  /** Undefined for a field that the kind does not have. */
  reason?: string;
}

const STRICT = { dryRun: "All", fieldValidation: "Strict", fieldManager: "slipway" };

export async function dryRun(api: ClusterApi, given: Manifest): Promise<Objection[]> {
  const object = structuredClone(given);
  const ref = refOf(object);
  const objections: Objection[] = [];
  // A create names every unknown field, whereas an apply stops at the first. The API server checks the values only once
  // no unknown field is left, so those are removed and the object is sent again.
  for (;;) {
    const refusal = await refusalOf(api.create(ref, object as Json, STRICT));
    if (!refusal) break;
    const unknown = [...refusal.message.matchAll(/unknown field "([^"]*)"/g)]
      .map(([, name = ""]) => fieldOf(object, name))
      .filter((field) => remove(object, field));
    if (unknown.length === 0) return [...objections, ...reasonsOf(refusal, object)];
    objections.push(...unknown.map((field) => ({ field })));
  }
  // Only an apply, which is what `up` sends, refuses a list with one key twice.
  const applied = ref.name && api.patch(ref, "apply-patch+yaml", object, { ...STRICT, force: "true" });
  const refusal = applied ? await refusalOf(applied) : undefined;
  return refusal ? [...objections, ...reasonsOf(refusal, object)] : objections;
}

/** A conflict (409) is no refusal: the API server validates an object before it finds that the name is taken. */
export async function refusalOf(call: Promise<unknown>): Promise<ApiError | undefined> {
  try {
    await call;
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError) || error.status === undefined) throw error;
    return error.status === 409 ? undefined : error;
  }
}

function reasonsOf({ causes, message }: ApiError, object: Manifest): Objection[] {
  const told = causes.filter((cause) => cause.message && !cause.message.includes("validation rules were not checked"));
  if (told.length > 0) {
    return told.map(({ field = "", message = "" }) => ({
      field: field === "<nil>" ? [] : fieldOf(object, field),
      reason: message.replace(`${field} in body `, ""),
    }));
  }
  const [, found, name, wanted] =
    /cannot unmarshal (.+?) into Go struct field \w*\.(\S+) of type (\S+)/.exec(message) ?? [];
  if (name !== undefined) return [{ field: fieldOf(object, name), reason: `it takes ${wanted}, not ${found}` }];
  const [, list, duplicate] = /\.(\S+): (duplicate entries for key .*)/.exec(message) ?? [];
  if (list === undefined) return [{ field: [], reason: message }];
  return [{ field: fieldOf(object, list.replace(/\[\w+=.*?\]/g, "")), reason: duplicate }];
}

/** Reads `a.b[0].c` with the object at hand, since a key may hold dots and some messages leave out the index. */
export function fieldOf(value: Value, written: string): Path {
  const text = written.replace(/^\./, "");
  if (text === "") return [];
  const [bracket, inside = ""] = /^\[([^\]]*)\]/.exec(text) ?? [];
  if (bracket !== undefined) {
    const key = Array.isArray(value) && /^\d+$/.test(inside) ? Number(inside) : inside;
    return [key, ...fieldOf(valueAt(value, [key]), text.slice(bracket.length))];
  }
  if (Array.isArray(value)) {
    const fitting = value
      .map((item, index) => [index, ...fieldOf(item, text)])
      .filter((path) => valueAt(value, path) !== undefined);
    return fitting.length === 1 ? (fitting[0] ?? []) : [];
  }
  const [key = /^.[^.[]*/.exec(text)?.[0] ?? text] = Object.keys(isMap(value) ? value : {})
    .filter((key) => key !== "" && text.startsWith(key) && /^($|[.[])/.test(text.slice(key.length)))
    .sort((a, b) => b.length - a.length);
  return [key, ...fieldOf(valueAt(value, [key]), text.slice(key.length))];
}

function remove(object: Manifest, field: Path): boolean {
  const [parent, key] = [valueAt(object, field.slice(0, -1)), String(field.at(-1))];
  return isMap(parent) && Object.hasOwn(parent, key) && delete parent[key];
}
