// Renders a fleet for Flux. `dependsOn` works only within one cluster, so a hub cluster holds every Kustomization and
// applies them to the other clusters.
import { posix } from "node:path";
import { merge, unlessEmpty, type ValueMap } from "../../../components/core/config/values";
import type { Manifest } from "../../../components/core/plan/types";
import { nested, type Files } from "../../render/files";
import { safeName } from "../../render/layers";
import { fluxFiles, fluxFolder, fluxKustomization, folderOf } from "../../render/layout";
import type { RenderedMember, RenderTarget } from "./render-target";

const EMPTY = "hub/_empty";

export function fluxFleet({ fleet, path, notes }: RenderTarget, members: RenderedMember[]): Files {
  const files = [...nested(EMPTY, folderOf([]))];
  const top: Manifest[] = [];
  let lastWave: { name: string }[] = [];
  for (const wave of new Set(members.map((member) => member.wave))) {
    const inWave: { name: string }[] = [];
    for (const { key, plan, layers, folder, options } of members.filter((member) => member.wave === wave)) {
      const rendered = fluxFolder(layers, plan.identity, posix.join(path, folder), options, notes);
      const own = rendered.kustomizations;
      const kubeConfig = { secretRef: { name: `${key}-kubeconfig` } };
      const hub = own.map((one) => {
        const dependsOn = (one.spec as ValueMap).dependsOn ?? unlessEmpty(lastWave);
        return merge(one, { spec: { dependsOn, kubeConfig } }) as Manifest;
      });
      files.push(...nested(folder, fluxFiles(rendered)), ...nested(`hub/${key}`, folderOf(hub)));
      inWave.push(...own.map(({ metadata }) => ({ name: metadata.name })));
      // A cluster that is dropped from the file keeps its apps.
      top.push(
        fluxKustomization(safeName(fleet.name, key), {}, posix.join(path, "hub", key), { deletionPolicy: "Orphan" }),
      );
    }
    // This empty Kustomization marks the end of the wave: it becomes ready for a commit once the whole wave is.
    const name = safeName(fleet.name, "wave", String(wave));
    top.push(
      fluxKustomization(name, {}, posix.join(path, EMPTY), { dependsOn: unlessEmpty([...lastWave, ...inWave]) }),
    );
    lastWave = [{ name }];
  }
  notes.add(
    "The hub needs each cluster's kubeconfig, as the key `value` of the Secret flux-system/CLUSTER-kubeconfig.",
  );
  if (members.some(({ layers }) => layers.some(({ steps }) => steps.some(({ type }) => type === "release"))))
    notes.add("A cluster that has charts needs Flux's source-controller and helm-controller itself.");
  return new Map([...files, ...folderOf(top)]);
}
