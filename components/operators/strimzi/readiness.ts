// Reads a KafkaTopic's status, which both Strimzi's topic operator and the guard (workloads/kafka/guard.ts) write.
import type { Judge, Verdict } from "../../core/plugins/hooks";
import type { Live } from "../../core/plugins/live";
import { conditionOf, inWords, isBehind, READY, UNOBSERVED } from "../../kube/readiness/verdict";
import { ADOPT, GROUP, MANAGED } from "./names";

export const kafkaJudges: Record<string, Judge> = { [`KafkaTopic.${GROUP}`]: ({ live }) => topic(live) };

/** The guard polls every two seconds, so a refusal whose cause was just fixed clears within this time. */
const GUARD_SECONDS = 5;

/** The advice for a failure is in the first row whose pattern matches the condition. */
const FAULTS: [pattern: RegExp, next: string, grace?: number][] = [
  [/^TopicExists:/, "set `adopt: true` on the topic to take it over, or `managed: false` to leave it", GUARD_SECONDS],
  [/^SettingsUnlisted:/, "add these to the topic's `config`; once it is adopted, you can remove them", GUARD_SECONDS],
  [/InvalidConfig|PolicyViolation/, "correct the topic's `config`"],
  [/InvalidReplicationFactor/, "lower `replicas` to the number of brokers"],
  [/^NotSupported:/, "give it the `partitions` and `replicas` that it has, or leave both out"],
  [/^ResourceConflict:/, "keep one KafkaTopic for this topic"],
  [/Authorization/, "grant the user this topic; the operator tries again at each `topicOperator.interval`"],
  [/Authentication/, "check `sasl` and `tls`", GUARD_SECONDS],
  [/Timeout|NotController|NotAvailable|Disconnect|Network/, "check that the brokers run, and `bootstrapServers`", 20],
];

function topic(live: Live): Verdict {
  const { annotations = {} } = live.metadata;
  // Changing an annotation does not raise the generation, so the status can be stale even when the generations match.
  if (annotations[MANAGED] === "false") return READY;
  if (conditionOf(live, "ReconciliationPaused")) {
    return { state: "waiting", cause: "it is paused", next: "remove its annotation strimzi.io/pause-reconciliation" };
  }
  const ready = conditionOf(live, "Ready");
  if (!ready || isBehind(live) || (ready.reason === "TopicExists" && annotations[ADOPT] === "true")) return UNOBSERVED;
  if (ready.status === "True") return READY;
  const cause = inWords(ready);
  const [, next, grace] = FAULTS.find(([pattern]) => pattern.test(cause)) ?? [];
  return { state: "failed", cause, next, grace };
}
