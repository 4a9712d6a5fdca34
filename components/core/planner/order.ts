import type { Report } from "../config/problems";
import type { Unit } from "../plan/types";

const RANK: Record<Unit["kind"], number> = { cluster: 0, bucket: 1, namespace: 2, operator: 3, secret: 4, workload: 5 };

/**
 * Sorts units so that each comes after its dependencies, and otherwise by kind and name. A cycle is reported as a path.
 */
export function inOrder(units: ReadonlyMap<string, Unit>, report: Report): Unit[] {
  const ordered = new Set<Unit>();
  const roots = [...units.values()].sort((a, b) => RANK[a.kind] - RANK[b.kind] || (a.key < b.key ? -1 : 1));
  // An explicit stack, since a chain of workloads can be deeper than the call stack.
  for (const root of roots) {
    const trail = [{ unit: root, next: 0 }];
    const onTrail = new Set([root]);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const id = ordered.has(top.unit) ? undefined : top.unit.dependsOn[top.next++];
      const dependency = id === undefined ? undefined : units.get(id);
      if (id === undefined) {
        ordered.add(top.unit);
        onTrail.delete(top.unit);
        trail.pop();
      } else if (dependency && onTrail.has(dependency)) {
        const cycle = trail.slice(trail.findIndex(({ unit }) => unit === dependency)).map(({ unit }) => unit);
        const path = [...cycle, dependency].map((unit) => (unit.kind === "workload" ? unit.key : unit.id)).join(" -> ");
        report.error(
          dependency.path,
          `depends on itself: ${path}; remove one \`dependsOn\` or reference along this path`,
        );
      } else if (dependency) {
        trail.push({ unit: dependency, next: 0 });
        onTrail.add(dependency);
      }
    }
  }
  return [...ordered];
}
