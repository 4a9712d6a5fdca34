import type * as pulumi from "@pulumi/pulumi";
import { valueAt } from "../../core/config/values";
import { WorkloadComponent, type ArgsOf } from "../../pulumi/workload-component";
import { kafka } from ".";
import type { KafkaConfig } from "./args";

/** `Topic` is inferred from the keys of `topics`. */
export type KafkaArgs<Topic extends string = string> = ArgsOf<KafkaConfig> & {
  topics?: Record<Topic, NonNullable<KafkaConfig["topics"]>[string]> | undefined;
};

/** A connection to existing brokers, and topics on them. */
export class Kafka<Topic extends string = string> extends WorkloadComponent {
  /** The name of each of its topics. A resource that uses one is made once that topic is ready. */
  readonly topics: Readonly<Record<Topic, pulumi.Output<string>>>;

  constructor(name: string, args: KafkaArgs<Topic>, opts?: pulumi.ComponentResourceOptions) {
    super(kafka, name, args, opts);
    const topics = this.objectsOfKind("KafkaTopic").map(({ manifest, resource }) => {
      const topic = String(valueAt(manifest, ["spec", "topicName"]));
      return [topic, resource.urn.apply(() => topic)];
    });
    this.topics = Object.fromEntries(topics) as Record<Topic, pulumi.Output<string>>;
  }
}
