// The export `slipway/gate`, which refuses a `destroy` while others still use an operator that this stack installed.
// Users' state refers to it by that name (see register.ts), so the export must stay.
import { catalog } from "../../components/catalog";
import { ConfigError, PlainError } from "../../components/core/config/problems";
import { ApiError } from "../../components/kube/api";
import { operatorsInUse } from "../../components/kube/operator-users";
import { reachStored, type StoredAccess } from "../../components/kube/reach";

interface Inputs extends StoredAccess {
  label: string;
  platform: string;
}

export async function beforeDestroy(inputs: Inputs): Promise<void> {
  // Leave an unreachable cluster to the provider, which reports it or, with `deleteUnreachable`, forgets its objects.
  const reached = await reachStored(inputs).catch((error: unknown) => {
    if (!(error instanceof ConfigError)) throw error;
  });
  if (!reached) return;
  const inUse = await operatorsInUse(reached.api, catalog, inputs).catch((error: unknown) => {
    throw error instanceof ApiError ? refusal(`The cluster cannot be read: ${error.message}; try again.`) : error;
  });
  if (inUse.length === 0) return;
  const needs = inUse.map(({ operator, users }) => `This stack installed ${operator}, and ${users}.`);
  throw refusal(
    `${needs.join(" ")} Without their operator those could be neither changed nor deleted. Destroy them first or, to remove it all the same, set \`install: false\` on the operator and run \`up\`.`,
  );
}

function refusal(message: string): Error {
  // Pulumi would print the stack trace beside the message.
  return Object.assign(new PlainError(message), { stack: "" });
}
