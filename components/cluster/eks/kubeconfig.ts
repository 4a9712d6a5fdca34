import { derive } from "../../core/config/derive";
import { defineFunction } from "../../core/config/functions";
import type { Json, Value } from "../../core/config/values";
import { execKubeconfig } from "../exec-kubeconfig";
import type { EksSpec } from "./schema";

export const plugin = { command: "aws", installHint: "install the AWS CLI" };

const asJson = defineFunction("eks/kubeconfig", (config: Json) => JSON.stringify(config));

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
  const config = execKubeconfig(
    name,
    { server, "certificate-authority-data": authority },
    { command: plugin.command, args },
  );
  return derive(config, asJson);
}
