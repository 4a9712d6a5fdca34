// Adds new names to names.json, and never removes one: `npx tsc && npx tsx test/upgrade/record.ts [BUILT_CHECKOUT]`.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { compare, describeLoss, FIXTURE, recorded } from "./fixture";
import { examplesOf } from "./identities";

async function record(root: string) {
  const all = recorded();
  for (const [example, identities] of examplesOf(root)) {
    const { lost, added } = compare(all[example] ?? [], await identities());
    if (lost.length > 0) throw new Error(describeLoss(example, lost));
    all[example] = [...(all[example] ?? []), ...added].sort();
    console.log(`${example}: ${added.length} added`);
  }
  writeFileSync(FIXTURE, `${JSON.stringify(all, null, 2)}\n`);
}

void record(resolve(process.argv[2] ?? join(__dirname, "..", "..")));
