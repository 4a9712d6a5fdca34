// The two options by which a type works around its controller: `ownedBy` and `afterApply`.
import * as pulumi from "@pulumi/pulumi";
import { own } from "../core/config/values";
import { refOf } from "../core/plan/names";
import type { Manifest } from "../core/plan/types";
import type { MergedHooks } from "../core/plugins/hooks";
import type { ClusterApi } from "../kube/api";
import { settled } from "./internals/outputs";
import type { KubernetesManifest } from "./manifest";
import type { KubernetesObject } from "./object";

export function withOwner(manifest: KubernetesManifest, owner: KubernetesObject | undefined): KubernetesManifest {
  if (!owner) return manifest;
  const { apiVersion, kind, metadata } = owner.manifest;
  const reference = { apiVersion, kind, name: metadata.name, uid: owner.metadata.uid, blockOwnerDeletion: true };
  return { ...manifest, metadata: { ...manifest.metadata, ownerReferences: [reference] } };
}

export async function runAfterApply(
  hook: string,
  resource: KubernetesObject,
  hooks: MergedHooks,
  reached: Promise<{ api: ClusterApi } | undefined> | undefined,
): Promise<void> {
  const afterApply = own(hooks.afterApply, hook);
  if (!afterApply) throw new Error(`An object names the hook "${hook}", which its type's \`hooks.afterApply\` lacks.`);
  if (pulumi.runtime.isDryRun() || !(await settled(resource.id))) return;
  const api = (await reached)?.api;
  // The message is not attached to the resource: that would wait for its URN, which is held back until it is ready.
  for (const done of api ? await afterApply(api, refOf(resource.manifest as Manifest)) : [])
    await pulumi.log.info(done);
}
