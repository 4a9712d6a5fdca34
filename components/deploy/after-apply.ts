// The two options by which a type works around its controller: `ownedBy` and `afterApply`.
import * as pulumi from "@pulumi/pulumi";
import type { ClusterApi } from "../cluster/api";
import { refOf } from "../plan/names";
import type { ObjectStep } from "../plan/types";
import type { KubernetesManifest, KubernetesObject } from "./object";
import { settled } from "./settled";

export function withOwner(manifest: KubernetesManifest, owner: KubernetesObject | undefined): KubernetesManifest {
  if (!owner) return manifest;
  const { apiVersion, kind, metadata } = owner.manifest;
  const reference = { apiVersion, kind, name: metadata.name, uid: owner.metadata.uid, blockOwnerDeletion: true };
  return { ...manifest, metadata: { ...manifest.metadata, ownerReferences: [reference] } };
}

export async function runAfterApply(
  { afterApply, manifest }: ObjectStep,
  resource: KubernetesObject,
  reached: Promise<{ api: ClusterApi } | undefined> | undefined,
): Promise<void> {
  if (!afterApply || pulumi.runtime.isDryRun() || !(await settled(resource.id))) return;
  const api = (await reached)?.api;
  // A line about the resource would wait for its URN, which is held back until it is ready.
  for (const done of api ? await afterApply(api, refOf(manifest)) : []) await pulumi.log.info(done);
}
