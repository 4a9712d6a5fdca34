// Adds new names to names.json, and never removes one: `npx tsc && npx tsx test/upgrade/record.ts`.
import { writeFileSync } from "node:fs";
import { compare, describeLoss, FIXTURE, recorded } from "./fixture";
import { allExamples } from "./identities";

async function record() {
  const all = recorded();
  for (const [example, identities] of allExamples()) {
    const { lost, added } = compare(all[example] ?? [], await identities());
    if (lost.length > 0) throw new Error(describeLoss(example, lost));
    all[example] = [...(all[example] ?? []), ...added].sort();
    console.log(`${example}: ${added.length} added`);
  }
  writeFileSync(FIXTURE, `${JSON.stringify(all, null, 2)}\n`);
}

void record();
