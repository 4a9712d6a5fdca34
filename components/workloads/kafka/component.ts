import type * as pulumi from "@pulumi/pulumi";
import { WorkloadComponent, type WorkloadArgs } from "../../pulumi/workload-component";
import { kafka } from ".";

export type KafkaArgs = WorkloadArgs<typeof kafka>;

/** A connection to existing brokers, and topics on them. */
export class Kafka extends WorkloadComponent {
  constructor(name: string, args: KafkaArgs, opts?: pulumi.ComponentResourceOptions) {
    super(kafka, name, args, opts);
  }
}
