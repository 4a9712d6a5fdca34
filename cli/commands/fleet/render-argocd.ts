// Renders a fleet for Argo CD: one ApplicationSet whose rolling sync follows the fleet's waves.
import { posix } from "node:path";
import { merge, type ValueMap } from "../../../components/core/config/values";
import { ARGO_API, ARGO_NAMESPACE, gitSource, repositoryOf, SYNC_OPTIONS } from "../../render/argocd";
import { kustomization, KUSTOMIZATION, nested, toYaml, type Files } from "../../render/files";
import { safeName } from "../../render/layers";
import { argoFiles, hasContent } from "../../render/layout";
import type { Entry } from "../../render/objects";
import type { RenderedMember, RenderTarget } from "./render-target";

const STEP = "slipway/step";

interface Part {
  name: string;
  depth: number;
  spec: ValueMap;
}

const isChart = ({ step }: Entry): boolean => step.type === "release";

export function argoFleet(target: RenderTarget, members: RenderedMember[]): Files {
  const { fleet, notes } = target;
  const files: [string, string][] = [];
  const elements = members
    .flatMap((member) => {
      const { key, wave, folder, options } = member;
      const layers = member.layers.map((layer) => ({
        ...layer,
        entries: layer.entries.filter((one) => !isChart(one)),
      }));
      files.push(...nested(folder, argoFiles(layers, options, notes)));
      const folders = layers.filter(hasContent);
      return partsOf(target, member, folders).map((part) => ({ ...part, wave, cluster: key }));
    })
    .sort((a, b) => a.wave - b.wave || a.depth - b.depth)
    .map(({ name, cluster, wave, depth, spec }) => ({ name, cluster, step: `${wave}.${depth}`, spec }));

  const steps = [...new Set(elements.map(({ step }) => step))].map((step) => ({
    matchExpressions: [{ key: STEP, operator: "In", values: [step] }],
    maxUpdate: fleet.parallel,
  }));
  const applicationSet = {
    apiVersion: ARGO_API,
    kind: "ApplicationSet",
    metadata: { name: safeName(fleet.name), namespace: ARGO_NAMESPACE },
    spec: {
      goTemplate: true,
      goTemplateOptions: ["missingkey=error"],
      generators: [{ list: { elements } }],
      strategy: { type: "RollingSync", rollingSync: { steps } },
      // A cluster that is dropped from the file keeps its apps.
      syncPolicy: { preserveResourcesOnDeletion: true },
      template: {
        metadata: { name: "{{ .name }}", labels: { [STEP]: "{{ .step }}" } },
        spec: {
          project: "default",
          destination: { name: "{{ .cluster }}" },
          // A rolling sync disables automated sync, but still reads `prune` from here.
          syncPolicy: { automated: { prune: true }, syncOptions: SYNC_OPTIONS },
        },
      },
      // The spec is passed as data, so that braces in a chart's values are not read as a Go template.
      templatePatch: '{"spec": {{ toJson .spec }}}',
    },
  };
  notes.add(
    "Argo CD must know each cluster by its key, and have progressive syncs on; without them it syncs all at once.",
  );
  if (fleet.maxFailures > 0) notes.add("Argo CD has no `maxFailures`: one failure holds back the next wave.");
  return new Map([
    ...files,
    ["applicationset.yaml", toYaml([applicationSet])],
    [KUSTOMIZATION, kustomization(["applicationset.yaml"])],
  ]);
}

/**
 * Lists the Applications of one cluster. A chart's Application must be on Argo CD's own cluster, so sync waves in the
 * target's folder cannot order it. With charts, each layer and each chart therefore gets its own Application.
 */
function partsOf(target: RenderTarget, member: RenderedMember, folders: { key: string; depth: number }[]): Part[] {
  const { fleet, path, notes } = target;
  const repository = repositoryOf(member.plan, target.repository);
  const charts = member.layers.flatMap(({ depth, entries }) =>
    entries.filter(isChart).map(({ object }) => {
      const spec = merge(object.spec as ValueMap, { destination: { server: null } }, true);
      return { name: object.metadata.name, depth, spec };
    }),
  );
  const partOf = (depth: number, ...keys: string[]): Part => ({
    name: safeName(fleet.name, member.key, ...keys),
    depth,
    spec: { source: { ...gitSource(repository, notes), path: posix.join(path, member.folder, ...keys) } },
  });
  return charts.length === 0 ? [partOf(0)] : [...folders.map(({ key, depth }) => partOf(depth, key)), ...charts];
}
