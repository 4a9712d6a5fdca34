// Keeps a generated password for as long as data that it may lock is there.
import { passwordName } from "../../core/plan/names";
import type { Held } from "../inventory";
import { describe, isUnprotected, pathOf, someOf, unitOf, type GateContext } from "./context";
import { protectedData } from "./data";

const PASSWORD = /^RandomPassword\/([^/]+)\/([^/]+)$/;

export async function checkPasswords(leaving: Held[], context: GateContext): Promise<void> {
  const { inventory, plan, report } = context;
  const isLeaving = new Set(leaving);
  const planned = new Map(
    plan?.units.flatMap((unit) =>
      Object.entries(unit.secretValues ?? {}).map(
        ([key, value]) => [passwordName(unit, key), { unit, value }] as const,
      ),
    ),
  );
  const checks = inventory.values().map(async (held) => {
    const [, secret, key] = (held.component === "Secret" && PASSWORD.exec(held.name)) || [];
    const { unit, value } = planned.get(held.name) ?? {};
    const { length, special } = held.outputs ?? {};
    const isNew =
      value && "generate" in value && (value.generate.length !== length || value.generate.special !== special);
    if (!secret || !(isNew || isLeaving.has(held))) return;
    // `checkRemovals` reports a password that is protected itself.
    if (unit?.unprotected || isUnprotected(held, context) || (!isNew && held.policy === "retained")) return;
    if (!isNew && held.policy === "protected") return;

    // It reports protected data that goes in the same run, too.
    const staying = usersOf(held, secret, context).filter((one) => !isLeaving.has(one) || one.policy === "retained");
    const data = (await Promise.all(staying.map((one) => dataOf(one, context)))).flat();
    if (data.length === 0) return;
    const isGone = plan !== undefined && !unit && !unitOf(held, context);
    const ways = [
      isGone && `to rename the secret, set \`renamedFrom: ${secret}\` on the new key`,
      isGone || !plan
        ? `to lose the password on purpose, ${plan ? "put it back and " : ""}run \`up\` once with \`protect: false\` on the secret`
        : "undo this change or, to lose the password on purpose, set `protect: false` on the secret",
      (isGone || !plan) && "to keep its Secret, do that with `retain: true`",
    ];
    const loss = `\`${plan ? "up" : "destroy"}\` would ${isNew ? "replace" : "delete"} the generated value of ${secret}.${key}`;
    const message = `${loss}, without which ${someOf(data)} may be locked away; ${ways.filter(Boolean).join("; ")}`;
    report.error(unit?.path ?? pathOf(held, context), message);
  });
  await Promise.all(checks);
}

/** The resources of the workloads that used the secret. Without a record, all in the namespaces that it is in. */
function usersOf({ unit }: Held, secret: string, { inventory }: GateContext): Held[] {
  const all = inventory.values().filter(({ sort, component }) => sort !== "shared" && component !== "Secret");
  if (unit) return all.filter((one) => one.unit && unit.usedBy?.includes(one.unit.name));
  const copies = inventory.values().filter(({ ref }) => ref?.kind === "Secret" && ref.name === secret);
  return all.filter(({ ref }) => copies.some((copy) => copy.ref?.namespace === ref?.namespace));
}

/** Data that is retained, or that the first release protected, counts as well. */
async function dataOf(held: Held, context: GateContext): Promise<string[]> {
  const { policy, component } = held;
  if (policy !== undefined && policy !== "retained") return protectedData(held, context);
  const data = await protectedData({ ...held, policy: undefined }, context);
  if (data.length > 0 || !held.ref) return data;
  const step = context.plan?.units.flatMap(({ steps }) => steps).find(({ id }) => id === held.id);
  return step?.protect && component !== "Cluster" ? [describe(held)] : [];
}
