import { z } from "zod";
import { awsOrigin, fromAws } from "../stores/aws";
import { fromGcp, gcpOrigin } from "../stores/gcp";
import { existing, fromExisting } from "./existing";
import { accountToken, fromServiceAccount } from "./service-account";
import type { SecretOrigin } from "./type";
import { fromVault, vault } from "./vault";

export const fromSchema = z.discriminatedUnion("type", [fromExisting, fromServiceAccount, fromVault, fromAws, fromGcp]);

export type From = z.output<typeof fromSchema>;

const origins: { [Type in From["type"]]: SecretOrigin<Extract<From, { type: Type }>> } = {
  existing,
  "service-account": accountToken,
  vault,
  "aws-secrets-manager": awsOrigin,
  "gcp-secret-manager": gcpOrigin,
};

export const originOf = ({ type }: From): SecretOrigin<From> => origins[type];
