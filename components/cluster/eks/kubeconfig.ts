import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import type { Json, Value } from "../../core/config/values";
import { execKubeconfig } from "../exec-kubeconfig";
import type { EksSpec } from "./schema";

export const plugin = { command: "aws", installHint: "install the AWS CLI" };

/** The kubeconfig calls the AWS CLI for a token each time, because a stored token would expire after 15 minutes. */
export function kubeconfigOf(
  { name, roleArn, profile }: EksSpec,
  { server, authority, region }: Record<"server" | "authority" | "region", Value>,
): Value {
  const args = [
    ...["--region", region, "eks", "get-token", "--cluster-name", name],
    // The user's AWS config may set another output format.
    ...["--output", "json"],
    ...(roleArn === undefined ? [] : ["--role-arn", roleArn]),
    // This is a flag because access keys in the environment would take precedence over AWS_PROFILE.
    ...(profile === undefined ? [] : ["--profile", profile]),
  ];
  const config = execKubeconfig(
    name,
    { server, "certificate-authority-data": authority },
    { command: plugin.command, args },
  );
  return derive(config, asJson);
}

const asJson = defineFunction("eks/kubeconfig", (config: Json) => JSON.stringify(config));
