// Tells which stack and platform own a live object, by its label and its annotations.
import { STACK_LABEL } from "../core/plan/names";
import type { ObjectRef } from "../core/plan/types";
import type { LiveMetadata } from "../core/plugins/live";

export const URN = "slipway/urn";
/** Tells apart stacks of the same project and name in two backends. Objects of the first release lack it. */
export const STACK_ID = "slipway/stack-id";

export interface Owner {
  label: string;
  platform: string;
  /** Random, and kept in the state. Undefined where there is no state. */
  id?: string;
}

export function resourceName(platform: string, { kind, namespace, name }: Omit<ObjectRef, "apiVersion">): string {
  return [platform, kind, namespace, name].filter(Boolean).join("/");
}

/** The platform that registered a live object, if one did. */
function platformOf(live: LiveMetadata, ref: ObjectRef): string | undefined {
  const name = live.annotations?.[URN]?.split("::").at(-1);
  const ending = `/${resourceName("", ref)}`;
  return name?.endsWith(ending) ? name.slice(0, -ending.length) : undefined;
}

/** Whether this platform of this stack registered it. The label alone is not enough, as operators copy labels. */
export function isOwnedBy(live: LiveMetadata | undefined, ref: ObjectRef, owner: Owner): boolean {
  return live !== undefined && platformOf(live, ref) !== undefined && otherHolder(live, ref, owner) === undefined;
}

/** Whose it is, as in "belongs to the stack shop.prod". Undefined if it is this owner's, or has just its label. */
export function otherHolder(live: LiveMetadata, ref: ObjectRef, owner: Owner): string | undefined {
  const label = live.labels?.[STACK_LABEL];
  if (label === undefined) return "is not Slipway's";
  if (label !== owner.label) return `belongs to the stack ${label}`;
  const platform = platformOf(live, ref) ?? owner.platform;
  if (platform !== owner.platform) return `belongs to this stack's platform ${platform}`;
  const id = live.annotations?.[STACK_ID];
  if (id !== undefined && id !== owner.id)
    return `belongs to another stack named ${label}, whose state is in another backend or was removed`;
  return undefined;
}
