// Checks an object that belongs to no stack. Each stack's labels on a Namespace are its own, and may not clash.
import { valueAt } from "../../core/config/values";
import { refOf } from "../../core/plan/names";
import type { ObjectStep } from "../../core/plan/types";
import { POD_SECURITY } from "../../core/planner/namespaces";
import { stackOfManager } from "../managed-fields";
import { unlessForbidden } from "../readiness/snapshot";
import { differences, isNamespace, kubectlFor, otherStacks } from "../shared-fields";
import type { Context } from "./context";

/** From the weakest to the strictest. */
const LEVELS = ["privileged", "baseline", "restricted"];

export async function checkShared({ id, manifest, path }: ObjectStep, context: Context): Promise<void> {
  const { objects, owner, inventory, report, result } = context;
  if (!isNamespace(manifest)) return;
  const { name } = manifest.metadata;
  const live = await objects.find(refOf(manifest)).catch(unlessForbidden);
  if (!live) return;
  result.live.set(id, live);

  for (const difference of differences(manifest.metadata, live, owner.label)) {
    const { map, key, wanted, found, holders } = difference;
    if (map !== "labels" || wanted === undefined || found === undefined) continue;
    const at = path[0] === "namespaces" ? [...path, ...(key === POD_SECURITY ? ["podSecurity"] : [map, key])] : path;
    const fix = `write \`${found}\` here or, to change it on purpose, first run \`${kubectlFor(name, difference)}\``;
    const stacks = otherStacks(difference, owner.label).join(" and the stack ");
    if (stacks) {
      report.error(at, `is ${wanted}, but the stack ${stacks} has set ${found}; ${fix} and change it there too`);
      continue;
    }

    const isOurs = holders.some((holder) => stackOfManager(holder) === owner.label);
    const isLower = key === POD_SECURITY && LEVELS.indexOf(wanted) < LEVELS.indexOf(found);
    if (!isLower || (isOurs && holders.length === 1)) continue;
    // A level that this stack set, and that was then raised by hand, is drift like any other.
    const deployed = valueAt(inventory.get(id)?.outputs, ["__inputs", "metadata", map, key]);
    if (!isOurs && (deployed === wanted || deployed === found))
      report.warn(at, `was raised to ${found} by hand, and \`up\` may lower it again; write \`${found}\` to keep it`);
    else report.error(at, `would lower the level ${found}, which was set outside Slipway; ${fix}`);
  }
}
