// Tells which stack and platform own a live object, by its label and its URN annotation.
import { STACK_LABEL } from "../core/plan/names";
import type { ObjectRef } from "../core/plan/types";
import type { LiveMetadata } from "../core/plugins/live";

export const URN = "slipway/urn";

export function resourceName(platform: string, { kind, namespace, name }: Omit<ObjectRef, "apiVersion">): string {
  return [platform, kind, namespace, name].filter(Boolean).join("/");
}

/** The platform that registered a live object, if one did. */
export function platformOf(live: LiveMetadata, ref: ObjectRef): string | undefined {
  const name = live.annotations?.[URN]?.split("::").at(-1);
  const ending = `/${resourceName("", ref)}`;
  return name?.endsWith(ending) ? name.slice(0, -ending.length) : undefined;
}

/** Whether this platform of this stack registered it. The label alone is not enough, as operators copy labels. */
export function isOwnedBy(live: LiveMetadata | undefined, ref: ObjectRef, label: string, platform: string): boolean {
  return live?.labels?.[STACK_LABEL] === label && platformOf(live, ref) === platform;
}
