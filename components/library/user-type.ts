// A user's type is often plain JavaScript, which no compiler has checked. A mistake in it must end as an error at the
// config's line. Otherwise an `async plan`, which has added nothing when it returns, would have `up` delete the workload.
import { dirname } from "node:path";
import { ConfigError, KeyError, suggest, type Path } from "../core/config/problems";
import { isMap, PLACEHOLDER, type Value } from "../core/config/values";
import type { PlannedCluster } from "../core/draft/draft";
import type { ClusterType } from "../core/plugins/cluster";
import { mergeHooks, type Check, type Hooks, type Judge, type Verdict } from "../core/plugins/hooks";
import type { Entry, PlanContext, Plugin } from "../core/plugins/plugin";
import type { WorkloadContext, WorkloadType } from "../core/plugins/workload";
import { ApiError } from "../kube/api";
import { overriding } from "./first-release";

type Type = { name: string; schema: object; hooks?: Hooks };

/** What a type's `plan` gave, or why that cannot be used. */
type Outcome<Result> = { result: Result; fault?: undefined } | { fault: string };

export function checkedWorkload(type: WorkloadType): WorkloadType {
  requireBase(type, "dependsOn", "workloadSchema");
  return overriding<WorkloadType>(type, {
    hooks: checkedHooks(type),
    plan(workload, context) {
      const planned = attempt(
        () => type.plan(workload, refusingText(context, workload.path)),
        (result) => (isMap(result as Value) ? undefined : "must return `{ summary }`"),
      );
      if (planned.fault === undefined) return planned.result;
      context.error(workload.path, planFault(type, planned.fault));
      return { summary: "" };
    },
  });
}

export function checkedCluster(type: ClusterType): ClusterType {
  requireBase(type, "wait", "commonCluster");
  // Without one of these, Pulumi would deploy to the shell's current context.
  const namesCluster = (result: Partial<PlannedCluster> | undefined): boolean =>
    Boolean(result?.access?.kubeconfig ?? (result?.context?.context || result?.context?.inCluster));
  return overriding<ClusterType>(type, {
    hooks: checkedHooks(type),
    plan(entry, context) {
      const planned = attempt(
        () => type.plan(entry, context),
        (result) =>
          namesCluster(result) ? undefined : 'must return `{ context: { context: "NAME" } }` or `{ access }`',
      );
      if (planned.fault === undefined) return { ...planned.result, facts: planned.result.facts ?? {} };
      context.draft.report.error(entry.path, planFault(type, planned.fault));
      return { facts: {} };
    },
  });
}

/** For the types whose `plan` returns nothing. */
export function checkedPlugin<Given extends Type & { plan(entry: never, context: never): void }>(type: Given): Given {
  return overriding<Plugin<Entry<unknown>, PlanContext>>(type, {
    hooks: checkedHooks(type),
    plan(entry, context) {
      const { fault } = attempt(() => type.plan(entry as never, context as never));
      if (fault !== undefined) context.draft.report.error(entry.path, planFault(type, fault));
    },
  }) as unknown as Given;
}

function requireBase({ name, schema }: Type, key: string, base: string): void {
  if ("shape" in schema && !(key in (schema.shape as object)))
    throw new Error(`The schema of the type "${name}" lacks the common keys; start it with \`${base}.extend\`.`);
}

function planFault({ name }: Type, fault: string): string {
  return `the \`plan\` of the type "${name}" ${fault}; mend that type`;
}

function attempt<Result>(run: () => Result, faultIn?: (result: Result) => string | undefined): Outcome<Result> {
  try {
    const result = run();
    if (result instanceof Promise) {
      // Its own failure would otherwise end the process before this is reported.
      result.catch(() => {});
      return { fault: "is async, but must have finished when it returns" };
    }
    const fault = faultIn?.(result);
    return fault === undefined ? { result } : { fault };
  } catch (error) {
    if (error instanceof ConfigError || error instanceof KeyError) throw error;
    return { fault: thrown(error) };
  }
}

/** Names the error, and the first place in its stack that is outside this package. */
function thrown(error: unknown): string {
  const { message = String(error), stack = "" } = (error ?? {}) as Partial<Error>;
  const places = [...stack.matchAll(/^\s+at (?:.*\()?(?:file:\/\/)?(.+?:\d+):\d+\)?$/gm)].map(
    ([, place = ""]) => place,
  );
  const own = places.find((place) => !place.startsWith(dirname(__dirname)) && !place.startsWith("node:"));
  return `failed${own ? ` at ${own}` : ""}: ${message.split("\n")[0]?.replace(/\.$/, "")}`;
}

/** Refuses an object or a release in which a placeholder was turned into text, as a plain template literal does. */
function refusingText(context: WorkloadContext, path: Path): WorkloadContext {
  const holdsText = (value: Value): boolean =>
    typeof value === "string"
      ? value.includes(PLACEHOLDER)
      : (Array.isArray(value) || isMap(value)) && Object.values(value).some(holdsText);
  const check = (value: Value): void => {
    if (!holdsText(value)) return;
    context.error(
      path,
      "its type makes text of a value that is known only at deployment; use `interpolate` or `derive`",
    );
  };
  return {
    ...context,
    add: (manifest, options) => (check(manifest), context.add(manifest, options)),
    objects: {
      ...context.objects,
      release: (release, options) => (check(release.values), context.objects.release(release, options)),
    },
  };
}

function checkedHooks({ name, hooks = {} }: Type): Hooks {
  const known = Object.keys(mergeHooks([]));
  const unknown = Object.keys(hooks).find((key) => !known.includes(key));
  if (unknown) throw new Error(`The type "${name}" has the unknown hook \`${unknown}\`; ${suggest(unknown, known)}`);
  const bare = Object.keys(hooks.ready ?? {}).find((kind) => !kind.includes("."));
  if (bare)
    throw new Error(
      `The type "${name}" has a \`ready\` hook for "${bare}"; write "${bare}." and its API group, if any.`,
    );

  const each = <Hook>(
    all: Record<string, Hook> = {},
    wrap: (hook: Hook, title: string) => Hook,
  ): Record<string, Hook> =>
    Object.fromEntries(
      Object.entries(all).map(([key, hook]) => [key, wrap(hook, `the hook "${key}" of the type "${name}"`)]),
    );
  return { ...hooks, ready: each(hooks.ready, checkedJudge), checks: each(hooks.checks, checkedCheck) };
}

function checkedJudge(judge: Judge, title: string): Judge {
  const failed = (fault: string): Verdict => ({ state: "failed", cause: `${title} ${fault}`, next: "mend that type" });
  return async (subject) => {
    try {
      const verdict = (await judge(subject)) as Verdict | undefined;
      return verdict && ["ready", "waiting", "failed", "unknown"].includes(verdict.state)
        ? verdict
        : failed('must return a `state` of "ready", "waiting" or "failed"');
    } catch (error) {
      // A read of the cluster that fails is tried again.
      if (error instanceof ApiError) throw error;
      return failed(thrown(error));
    }
  };
}

function checkedCheck(check: Check, title: string): Check {
  return (existing, args) => {
    const checked = attempt(
      () => check(existing, args),
      (result) => (!result || typeof result === "string" ? undefined : "must return a message, or nothing"),
    );
    return checked.fault === undefined ? checked.result : `${title} ${checked.fault}; mend that type`;
  };
}
