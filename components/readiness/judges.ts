// Which rule says whether an object is ready.
import { kindOf } from "../plan/names";
import { certManagerJudges } from "./kinds/cert-manager";
import { kafkaJudges } from "./kinds/kafka";
import { nifiJudges } from "./kinds/nifi";
import { terraformJudges } from "./kinds/terraform";
import { vaultJudges } from "./kinds/vault";
import { judgeObject } from "./objects";
import type { Judge, Subject, Verdict } from "./verdict";

/** By `Kind.group`, for the kinds whose controllers Slipway knows. */
const JUDGES = new Map<string, Judge>(
  Object.entries({
    ...certManagerJudges,
    ...kafkaJudges,
    ...nifiJudges,
    ...terraformJudges,
    ...vaultJudges,
  }),
);

/** `ready` is the `pulumi.com/waitFor` expression of a kind that has no judge of its own. */
export async function judge(subject: Subject, ready?: string): Promise<Verdict> {
  const { ref, live } = subject;
  const own = JUDGES.get(kindOf(ref));
  return own ? own(subject) : judgeObject(ref, live, ready);
}
