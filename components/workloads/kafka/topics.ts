// Plans a workload's KafkaTopics, and refuses the changes that Kafka cannot make.
import { objectName, seconds } from "../../core/config/fields";
import { listAt, mapValues, merge, sortedEntries, unlessEmpty, valueAt, type ValueMap } from "../../core/config/values";
import { refOf, shortHash } from "../../core/plan/names";
import type { Manifest } from "../../core/plan/types";
import type { Existing } from "../../core/plugins/hooks";
import type { WorkloadContext } from "../../core/plugins/workload";
import type { StrimziRelease } from "../../operators/strimzi";
import { ADOPT, GROUP, MANAGED } from "../../operators/strimzi/names";
import { brokersId } from "./connection";
import { ADMITTED_LABEL, CLUSTER_LABEL } from "./guard";
import type { Kafka, TopicSpec } from "./schema";
import { meantSetting } from "./topic-settings";

/** The KafkaTopic's name. This mapping must never change, because renaming a KafkaTopic deletes the topic. */
export function topicObjectName(topic: string): string {
  if (objectName.safeParse(topic).success) return topic;
  const readable = topic
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 200)
    .replace(/^-|-$/g, "");
  return `${readable || "topic"}-${shortHash(topic)}`;
}

export function isProtected(topic: TopicSpec, { protect }: Kafka["spec"]): boolean {
  return topic.protect ?? protect ?? topic.managed;
}

export function planTopics(
  kafka: Kafka,
  { topicVersion }: StrimziRelease,
  stage: number,
  context: WorkloadContext,
): void {
  const { name, namespace, spec } = kafka;
  const patch = spec.patches?.KafkaTopic ?? {};
  for (const path of [CLUSTER_LABEL, ADMITTED_LABEL].flatMap((label) => [
    ["labels", label],
    ["patches", "KafkaTopic", "metadata", "labels", label],
  ])) {
    if (valueAt(spec as ValueMap, path) !== undefined)
      context.error(context.at(...path), "would hide the topics from their operator; remove it");
  }
  if (valueAt(patch, ["spec", "topicName"]) !== undefined)
    context.error(
      context.at("patches", "KafkaTopic", "spec", "topicName"),
      "would give all topics one name; remove it",
    );

  for (const [topicName, topic] of sortedEntries(spec.topics)) {
    const path = context.at("topics", topicName);
    const adopt = topic.adopt ?? spec.adopt;
    const manifest: Manifest = {
      apiVersion: `${GROUP}/${topicVersion}`,
      kind: "KafkaTopic",
      metadata: {
        name: topicObjectName(topicName),
        namespace,
        labels: { [CLUSTER_LABEL]: name },
        annotations: topic.managed ? (adopt ? { [ADOPT]: "true" } : undefined) : { [MANAGED]: "false" },
      },
      spec: {
        topicName,
        partitions: topic.partitions,
        replicas: topic.replicas,
        // Values are sent as text, because a large number would arrive as a float.
        config: unlessEmpty(mapValues(topic.config, String)),
      },
    };
    checkTopic(kafka, topicName, topic, context);
    context.add(manifest, {
      stage,
      path,
      adopt,
      timeoutSeconds: seconds(spec.timeout),
      protect: isProtected(topic, spec),
      ready: topic.managed ? "condition=Ready" : undefined,
    });
    if (!topic.managed) continue;
    const planned = merge(manifest, patch, true);
    context.checks.expect({ type: "check", hook: "kafka/topic", object: refOf(manifest), path, args: planned });
  }
}

export function topicFault({ live, others }: Existing, planned: Manifest): string | undefined {
  return (live && changeFault(live, planned)) ?? duplicateFault(others, planned, topicNameOf(planned));
}

function checkTopic({ spec }: Kafka, name: string, { replicas, config }: TopicSpec, context: WorkloadContext): void {
  context.checks.claim(
    `topic ${name.replaceAll(".", "_")} on ${brokersId(spec)}`,
    context.at("topics", name),
    (other) => `is a topic of ${other} already (Kafka takes . and _ as the same); remove or rename one`,
  );
  // Only a warning, as brokers of another version or vendor may know the key.
  for (const key of Object.keys(config)) {
    const meant = meantSetting(key);
    if (meant)
      context.warn(
        context.at("topics", name, "config", key),
        `is no setting of Apache Kafka; did you mean "${meant}"?`,
      );
  }
  const inSync = Number(config["min.insync.replicas"]);
  if (replicas !== undefined && inSync > replicas) {
    context.error(
      context.at("topics", name, "config", "min.insync.replicas"),
      `${inSync} is more than \`replicas\` (${replicas}), so writes would fail; lower it`,
    );
  }
}

const topicNameOf = (topic: ValueMap): string =>
  String(valueAt(topic, ["spec", "topicName"]) ?? valueAt(topic, ["metadata", "name"]));

function changeFault(live: ValueMap, planned: ValueMap): string | undefined {
  const liveName = String(valueAt(live, ["status", "topicName"]) ?? topicNameOf(live));
  if (liveName !== topicNameOf(planned)) {
    return `its KafkaTopic stands for the topic "${liveName}", and a topic cannot be renamed; choose another name or namespace`;
  }
  // Compare only with a spec that the brokers accepted, so that the user can correct one that they refused.
  const conditions = listAt(live, ["status", "conditions"]);
  const isAccepted =
    valueAt(live, ["status", "observedGeneration"]) === valueAt(live, ["metadata", "generation"]) &&
    conditions.some((one) => valueAt(one, ["type"]) === "Ready" && valueAt(one, ["status"]) === "True");
  if (!isAccepted) return undefined;

  const numbers = (key: string): number[] => [live, planned].map((topic) => Number(valueAt(topic, ["spec", key])));
  const [hasPartitions = NaN, partitions = NaN] = numbers("partitions");
  const [hasReplicas = NaN, replicas = NaN] = numbers("replicas");
  if (partitions < hasPartitions) {
    return `has ${hasPartitions} partitions, and Kafka cannot go down to ${partitions}; set \`partitions\` to ${hasPartitions} or more`;
  }
  if (Math.abs(replicas - hasReplicas) > 0) {
    return `has ${hasReplicas} replicas, which the operator cannot change to ${replicas}; keep them, or remove \`replicas\` and reassign the partitions with Kafka's own tools`;
  }
  return undefined;
}

function duplicateFault(others: ValueMap[], { metadata }: Manifest, topicName: string): string | undefined {
  const duplicate = others.find(
    (other) =>
      topicNameOf(other) === topicName &&
      valueAt(other, ["metadata", "name"]) !== metadata.name &&
      valueAt(other, ["metadata", "labels", CLUSTER_LABEL]) === metadata.labels?.[CLUSTER_LABEL],
  );
  return (
    duplicate &&
    `is the topic of KafkaTopic ${String(valueAt(duplicate, ["metadata", "name"]))} already; annotate that with ${MANAGED}=false, which keeps the messages, then delete it`
  );
}
