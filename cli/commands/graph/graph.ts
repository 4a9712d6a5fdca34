// Builds a plan's dependency graph, without the edges that other edges imply.
import type { Plan, Unit } from "../../../components/core/plan/types";

export interface GraphNode {
  id: string;
  kind: Unit["kind"];
  name: string;
  detail: string;
}

export interface Graph {
  /** In the order of creation. */
  nodes: GraphNode[];
  /** `from` is made before `to`, and deleted after it. */
  edges: { from: string; to: string }[];
}

export function colorsOf(kind: Unit["kind"]): { fill: string; stroke: string } {
  if (kind === "workload") return { fill: "#ddf4ff", stroke: "#0969da" };
  if (kind === "operator") return { fill: "#fbefff", stroke: "#8250df" };
  return kind === "secret" ? { fill: "#fff8c5", stroke: "#9a6700" } : { fill: "#dafbe1", stroke: "#1a7f37" };
}

export const TEXT_COLOR = "#1f2328";

export function graphOf({ units, workloads }: Plan): Graph {
  // Nearly everything needs a namespace, so those are named in the boxes and not drawn.
  const drawn = units.filter(({ kind }) => kind !== "namespace");
  const drawnIds = new Set(drawn.map(({ id }) => id));
  const nearest = new Map<string, string[]>();
  const ancestors = new Map<string, Set<string>>();
  for (const { id, dependsOn } of units) {
    const before = new Set(dependsOn.flatMap((other) => (drawnIds.has(other) ? other : (nearest.get(other) ?? []))));
    const implied = new Set([...before].flatMap((other) => [...(ancestors.get(other) ?? [])]));
    nearest.set(
      id,
      [...before].filter((other) => !implied.has(other)),
    );
    ancestors.set(id, new Set([...before, ...implied]));
  }
  const detailOf = ({ kind, key, name }: Unit): string =>
    kind === "workload" ? `${name.split("/")[0]} in ${workloads[key]?.namespace}` : kind;
  return {
    nodes: drawn.map((unit) => ({ id: unit.id, kind: unit.kind, name: unit.key, detail: detailOf(unit) })),
    edges: drawn.flatMap(({ id }) => (nearest.get(id) ?? []).map((from) => ({ from, to: id }))),
  };
}
