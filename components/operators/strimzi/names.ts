export const GROUP = "kafka.strimzi.io";
/** Annotations of a KafkaTopic. The first is for the operator, and the second for its guard. */
export const [MANAGED, ADOPT] = ["strimzi.io/managed", "slipway/adopt"];
