import { suggest, type Report } from "../config/problems";
import { merge, stableJson } from "../config/values";
import { refOf } from "../plan/names";
import type { Manifest } from "../plan/types";
import type { Workload } from "../spec/workload";

/** Applies a workload's `patches` to its objects. */
export class Patcher {
  private readonly kinds = new Set<string>();

  constructor(
    private readonly workload: Workload,
    private readonly report: Report,
  ) {}

  /** Undefined if the patch is refused. */
  apply(manifest: Manifest): Manifest | undefined {
    const { spec, path } = this.workload;
    const patch = spec.patches?.[manifest.kind];
    const patched = patch ? (merge(manifest, patch, true) as Manifest) : manifest;
    this.kinds.add(manifest.kind);
    if (patched.metadata && stableJson(refOf(patched)) === stableJson(refOf(manifest))) return patched;
    const message = "changes which object is meant; leave apiVersion, kind, name and namespace out";
    this.report.error([...path, "patches", manifest.kind], message);
    return undefined;
  }

  /** Reports each patch that met no object. */
  reportUnused(): void {
    const { spec, path } = this.workload;
    for (const kind of Object.keys(spec.patches ?? {}).filter((kind) => !this.kinds.has(kind))) {
      const message = `this workload makes no ${kind} to patch; ${suggest(kind, this.kinds)}`;
      this.report.error([...path, "patches", kind], message);
    }
  }
}
