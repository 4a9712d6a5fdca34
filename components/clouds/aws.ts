// What all AWS code shares: where it deploys, and IAM's policy documents.
import { concat, derive, toJson } from "../core/config/derive";
import type { Deferred, Value, ValueMap } from "../core/config/values";
import type { Draft } from "../core/draft/draft";

export interface AwsGrant {
  policyArns?: Value[];
  statements?: ValueMap[];
}

declare module "../core/draft/cluster" {
  interface Grant {
    aws?: AwsGrant;
  }
}

/** A draft, or a workload's `resources`. */
type Asker = Pick<Draft, "common">;

export function awsPartition(asker: Asker): Deferred {
  return asker.common("aws:index/getPartition:getPartition", "current", {}).get("partition");
}

export function awsAccount(asker: Asker): Deferred {
  return asker.common("aws:index/getCallerIdentity:getCallerIdentity", "current", {}).get("accountId");
}

export function awsRegion(asker: Asker): Deferred {
  return asker.common("aws:index/getRegion:getRegion", "current", {}).get("region");
}

/** `arn:<partition>:` and then these parts, as in `awsArn(draft, "s3:::", bucket, "/*")`. */
export function awsArn(asker: Asker, ...parts: (string | Deferred)[]): string | Deferred {
  return concat(["arn:", awsPartition(asker), ":", ...parts]);
}

/** The ARN of one of AWS's own policies. */
export function managedPolicy(asker: Asker, name: string): string | Deferred {
  return awsArn(asker, `iam::aws:policy/${name}`);
}

export function allow(actions: string[], resources: Value, condition?: ValueMap): ValueMap {
  return { Effect: "Allow", Action: actions, Resource: resources, ...(condition && { Condition: condition }) };
}

export function policyDocument(statements: Value[]): string | Deferred {
  return derive({ Version: "2012-10-17", Statement: statements }, toJson);
}

/** Lets one of AWS's services take a role. */
export function trustService(service: string, actions = ["sts:AssumeRole"], condition?: ValueMap): string | Deferred {
  const statement = { Effect: "Allow", Principal: { Service: service }, Action: actions };
  return policyDocument([{ ...statement, ...(condition && { Condition: condition }) }]);
}
