// `slipway/extension`: all that a type of your own needs. It loads no Pulumi SDK, so `check` stays quick.
export { z } from "zod";
export type { AwsGrant } from "./clouds/aws";
export type { GcpGrant } from "./clouds/gcp";
export { derive, interpolate } from "./core/config/derive";
export { text } from "./core/config/fields";
export { defineFunction } from "./core/config/functions";
export { valueFrom } from "./core/plan/objects";
export { postRenderer } from "./core/plan/post-render";
export type { BucketType } from "./core/plugins/bucket";
export type { ClusterType } from "./core/plugins/cluster";
export type { Hooks, Verdict } from "./core/plugins/hooks";
export type { OperatorContext } from "./core/plugins/operator";
export { writeSecret, type SecretOrigin, type SecretStore } from "./core/plugins/secret";
export { commonBucket } from "./core/spec/bucket";
export { commonCluster } from "./core/spec/cluster";
export { workloadSchema, type Workload } from "./core/spec/workload";
export type { OperatorType, WorkloadContext, WorkloadType } from "./library/first-release";
export { register, registerOperator, registerWorkload, type Extension } from "./library/register";
