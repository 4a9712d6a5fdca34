// Refuses what the account may not write, which would otherwise fail halfway through the run.
import type { Report } from "../../core/config/problems";
import { coreRef, describeObject, refOf } from "../../core/plan/names";
import type { Expectation, Manifest, ObjectRef, ObjectStep, ReleaseStep, Step, Unit } from "../../core/plan/types";
import type { ClusterApi } from "../api";
import { unlessForbidden } from "../readiness/snapshot";
import { rightsOn } from "../rights";
import { differences, isNamespace, kubectlFor } from "../shared-fields";
import type { Context } from "./context";
import { isCrd } from "./expectations";

type Checked = Pick<Unit, "plugin" | "steps" | "expectations">;

const CONFINED =
  "this account may not read the namespace kube-system, so the cluster is recognised by this stack's own namespaces and objects, and nothing outside them is checked";
const GRANT = "have that granted, or move it to a stack that an administrator deploys";

/** Gives what needs no more checks, as it is refused here or will not be written. */
export async function checkRights(units: Checked[], context: Context): Promise<Set<Step | Expectation>> {
  const { objects, inventory, report, result } = context;
  const rights = rightsOn(objects.api);
  const steps = units.flatMap((unit) => unit.steps).filter(({ type }) => type !== "cloud");
  if (steps.length === 0 || (await rights.mayDoAll())) return new Set();

  const isConfined = await rights.isConfined();
  if (isConfined) report.warn(["cluster"], CONFINED);
  const allowed = await Promise.all(steps.map((step) => rights.mayWrite(writtenBy(step))));
  // An account that reads the whole cluster and writes nothing is one for previews.
  if (!isConfined && !allowed.includes(true)) return new Set();

  const denied = new Set(steps.filter((_, index) => !allowed[index]));
  const usable = new Set(steps.filter((step) => !denied.has(step)).map((step) => writtenBy(step).namespace));
  const missing = new Set<string | undefined>();
  for (const step of [...denied].filter(isNamespaceStep)) {
    const { name } = step.manifest.metadata;
    const isThere = await objects.find(refOf(step.manifest)).then(Boolean, unlessForbidden);
    result.leftAlone.add(step.id);
    // A role that is bound in a namespace shows that it exists.
    if (isThere ?? usable.has(name)) await checkLabels(step, context);
    else missing.add(name);
  }

  const settled = new Set<Step | Expectation>();
  const unexplained = new Set(missing);
  for (const { plugin, steps, expectations } of units) {
    for (const step of steps.filter((one) => one.type !== "cloud" && !isNamespaceStep(one))) {
      const ref = writtenBy(step);
      // What an administrator has deployed may stay, if this account can see that it is unchanged.
      if (!missing.has(ref.namespace) && (!denied.has(step) || (!isConfined && inventory.get(step.id)))) continue;
      settled.add(step);
      unexplained.delete(ref.namespace);
      if (step.type === "object" && step.ownership === "fallback" && (await objects.api.kindOfCrd(ref.name)))
        result.leftAlone.add(step.id);
      else if (plugin?.kind === "operators") {
        for (const one of expectations) settled.add(one);
        const fix = "have an administrator install it from another stack, and set `install: false` here";
        report.error(["operators", plugin.name], `cannot be installed with this account's rights; ${fix}`);
      } else if (missing.has(ref.namespace)) report.error(step.path, noNamespace(ref.namespace));
      else report.error(step.path, `this account may not write ${describeStep(step)}; ${GRANT}`);
    }
  }
  for (const name of unexplained) report.error(["namespaces", String(name)], noNamespace(name));
  return new Set([...settled, ...[...denied].filter(isNamespaceStep)]);
}

/** `objects` is what the release's chart renders. */
export async function checkChartRights(
  api: ClusterApi,
  { namespace, crdValues, path }: ReleaseStep,
  objects: Manifest[],
  report: Report,
): Promise<void> {
  const refs = objects
    .filter(({ metadata }) => !String(metadata.annotations?.["helm.sh/hook"]).startsWith("test"))
    .map(refOf)
    .filter((ref) => crdValues || !isCrd(ref));
  const allowed = await Promise.all(
    refs.map((ref) => rightsOn(api).mayWrite({ ...ref, namespace: ref.namespace ?? namespace })),
  );
  const denied = refs.filter((_, index) => !allowed[index]);
  if (denied.length === 0) return;
  const keys = denied.some(isCrd) ? "`values` or `skipCrds: true`" : "`values`";
  report.error(
    path,
    `this account may not write the chart's ${denied.map(describeObject).join(", ")}; leave that out with ${keys}, ${GRANT}`,
  );
}

async function checkLabels({ manifest, path }: ObjectStep, { objects, owner, report }: Context): Promise<void> {
  const ref = refOf(manifest);
  const live = await objects.find(ref).catch(unlessForbidden);
  for (const difference of differences(manifest.metadata, live ?? ref, owner.label)) {
    const fix = live
      ? `have an administrator run \`${kubectlFor(ref.name, difference)}\`, or deploy this stack once`
      : "let it get that Namespace, or remove this";
    report.error(path, `this account may not change the ${difference.map} of the namespace; ${fix}`);
  }
}

function noNamespace(name: string | undefined): string {
  return `the namespace ${name} does not exist, or this account has no rights in it; choose another \`namespace\`, or have an administrator run \`kubectl create namespace ${name}\` and grant rights there`;
}

function isNamespaceStep(step: Step): step is ObjectStep & { manifest: { kind: "Namespace" } } {
  return step.type === "object" && isNamespace(step.manifest);
}

/** Helm keeps a release in Secrets. They also stand for rendered objects, which are checked once they are known. */
function writtenBy(step: Step): ObjectRef {
  if (step.type === "object") return refOf(step.manifest);
  return coreRef("Secret", "namespace" in step ? step.namespace : undefined, step.name);
}

function describeStep(step: Step): string {
  return step.type === "object" ? describeObject(refOf(step.manifest)) : `Secrets in ${writtenBy(step).namespace}`;
}
