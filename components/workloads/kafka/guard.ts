// The topic guard is a sidecar that keeps the topic operator from taking over existing topics by accident. The operator
// adopts any topic that a KafkaTopic names, and `up` can seldom reach the brokers to check first. So the operator
// selects only KafkaTopics with `ADMITTED_LABEL`. The guard sets that label if the topic is new, was already managed,
// or has `adopt: true` and lists all its settings.
import type { ValueMap } from "../../core/config/values";
import { shortHash } from "../../core/plan/names";
import { asEnvValue } from "../../core/plan/objects";
import type { StrimziRelease } from "../../operators/strimzi";
import { GROUP } from "../../operators/strimzi/names";
import { brokersId } from "./connection";
import type { Credentials, Mount } from "./credentials";
import { GUARD_PROGRAM } from "./guard-program";
import type { Kafka } from "./schema";

/** A topic operator selects only the KafkaTopics on which this label is its workload's name. */
export const CLUSTER_LABEL = "strimzi.io/cluster";
export const ADMITTED_LABEL = "slipway/admitted";

const JAVA = [
  "java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx96m -XX:+ExitOnOutOfMemoryError",
  // Log only errors, whatever logging config the image's jars bring.
  "-Dlog4j2.loggerContextFactory=org.apache.logging.log4j.simple.SimpleLoggerContextFactory",
  "-cp '/opt/strimzi/lib/*' /tmp/Guard.java",
].join(" ");

/** The value of `ADMITTED_LABEL`. It changes with the brokers, so that the guard checks each topic again first. */
const admission = ({ spec }: Kafka): string => shortHash(brokersId(spec));

export function operatorSelector(kafka: Kafka): string {
  return `${CLUSTER_LABEL}=${kafka.name},${ADMITTED_LABEL}=${admission(kafka)}`;
}

export function guardMounts({ trusted, identity }: Credentials): Mount[] {
  const mount = (name: string, secretName: string, items: ValueMap[]): Mount[] => [
    { name: `guard-${name}`, mountPath: `/etc/guard/${name}`, secretName, items },
  ];
  const authorities = trusted.map(({ key }) => ({ key, path: key }));
  const halves = identity && [
    { key: identity.certificate.key, path: "tls.crt" },
    { key: identity.key.key, path: "tls.key" },
  ];
  return [
    ...(trusted[0] ? mount("ca", trusted[0].name, authorities) : []),
    ...(halves ? mount("identity", identity.key.name, halves) : []),
  ];
}

/** The fields in which the guard's container differs from the operator's. `env` is the operator's environment. */
export function guardContainer(kafka: Kafka, { topicVersion }: StrimziRelease, env: ValueMap[]): ValueMap {
  const own = {
    TOPICS: `/apis/${GROUP}/${topicVersion}/namespaces/${kafka.namespace}/kafkatopics`,
    SELECTOR: `${CLUSTER_LABEL}=${kafka.name},${ADMITTED_LABEL}!=${admission(kafka)}`,
    LABEL: ADMITTED_LABEL,
    LABEL_VALUE: admission(kafka),
    PROGRAM: asEnvValue(GUARD_PROGRAM),
  };
  return {
    name: "topic-guard",
    command: ["/bin/sh", "-c", `printf %s "$GUARD_PROGRAM" > /tmp/Guard.java && exec ${JAVA}`],
    env: [...env, ...Object.entries(own).map(([name, value]) => ({ name: `GUARD_${name}`, value }))],
    // The guard is ready once the brokers accept the credentials. The operator's own probes do not check that.
    readinessProbe: { exec: { command: ["/bin/sh", "-c", "test -f /tmp/ready"] }, periodSeconds: 5 },
    resources: { requests: { cpu: "10m", memory: "160Mi" }, limits: { cpu: "500m", memory: "256Mi" } },
  };
}
