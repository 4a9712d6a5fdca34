export const GROUP = "kafka.strimzi.io";
/** Annotations of a KafkaTopic. Strimzi reads the first, and the topic guard (workloads/kafka/guard.ts) the second. */
export const [MANAGED, ADOPT] = ["strimzi.io/managed", "slipway/adopt"];
