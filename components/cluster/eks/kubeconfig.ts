import { derive, type Value } from "../../config/values";
import type { EksSpec } from "./schema";

/** It holds no token, which would last 15 minutes: the AWS CLI makes one whenever it is needed. */
export function kubeconfigOf(
  { name, roleArn, profile }: EksSpec,
  { server, authority, region }: Record<"server" | "authority" | "region", Value>,
): Value {
  const args = [
    ...["--region", region, "eks", "get-token", "--cluster-name", name],
    // The user's own format may be another.
    ...["--output", "json"],
    ...(roleArn === undefined ? [] : ["--role-arn", roleArn]),
    // Keys in the environment would beat AWS_PROFILE.
    ...(profile === undefined ? [] : ["--profile", profile]),
  ];
  const exec = { apiVersion: "client.authentication.k8s.io/v1beta1", command: "aws", args };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster: { server, "certificate-authority-data": authority } }],
    users: [{ name, user: { exec } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  return derive(config, (known) => JSON.stringify(known));
}
