// Settings that buckets and Secrets Manager share.
import { matching } from "../core/config/fields";

export const awsRegionName = matching(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, "a region, such as eu-central-1");

/** A KMS key's ARN. An alias is refused, because IAM policies and Terraform's backend need the key itself. */
export const awsKmsKey = matching(
  /^arn:aws[\w-]*:kms:[\w-]+:\d{12}:key\/[\w-]+$/,
  "a key's ARN, such as arn:aws:kms:REGION:ACCOUNT:key/ID",
);

export const regionOfArn = (arn: string): string | undefined =>
  arn.startsWith("arn:") ? arn.split(":")[3] : undefined;
