import { z } from "zod";
import { existing, fromExisting } from "./existing";
import { accountToken, fromServiceAccount } from "./service-account";
import type { SecretOrigin } from "./type";
import { fromVault, vault } from "./vault";

export const fromSchema = z.discriminatedUnion("type", [fromExisting, fromServiceAccount, fromVault]);

export type From = z.output<typeof fromSchema>;

const origins: { [Type in From["type"]]: SecretOrigin<Extract<From, { type: Type }>> } = {
  existing,
  "service-account": accountToken,
  vault,
};

export const originOf = ({ type }: From): SecretOrigin<From> => origins[type];
