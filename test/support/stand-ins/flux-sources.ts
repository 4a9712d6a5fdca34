// Stands in for Flux's source-controller: a fetch takes time, and a failed one keeps the old artifact.
import { createHash } from "node:crypto";
import type { Rule } from "../controller";

export const SOURCES = "source.toolkit.fluxcd.io/v1";
const FETCH_MS = 600;

/** `commitOf` gives any text that stands for what a source's ref points at, or undefined if there is no such ref. */
export function fluxSources(commitOf = (source) => JSON.stringify(source.spec.ref)): Rule[] {
  const since = new Map();
  return ["GitRepository", "OCIRepository"].map((kind) => ({
    apiVersion: SOURCES,
    kind,
    async sync(source, cluster) {
      const { name, namespace, uid, generation, annotations } = source.metadata;
      const [commit, request] = [commitOf(source), annotations?.["reconcile.fluxcd.io/requestedAt"]];
      const task = JSON.stringify([generation, commit, request]);
      if (since.get(uid)?.task !== task) since.set(uid, { task, due: Date.now() + FETCH_MS });
      if (Date.now() < since.get(uid).due) return;
      since.get(uid).due = Infinity;

      const now = new Date().toISOString();
      const ref = Object.values(source.spec.ref ?? {})[0] ?? "latest";
      const digest = createHash("sha256").update(String(commit)).digest("hex");
      const revision = `${ref}@sha1:${digest.slice(0, 40)}`;
      const ready = (status, reason, message) => [
        { type: "Ready", status, reason, message, observedGeneration: generation, lastTransitionTime: now },
      ];
      const artifact = { revision, digest: `sha256:${digest}`, path: name, url: "http://none", lastUpdateTime: now };
      const outcome =
        commit === undefined
          ? { conditions: ready("False", "GitOperationFailed", `unable to clone: couldn't find remote ref "${ref}"`) }
          : { conditions: ready("True", "Succeeded", "stored artifact"), artifact, observedGeneration: generation };
      await cluster.api("PATCH", `${await cluster.pathOf(SOURCES, kind, namespace)}/${name}/status`, {
        status: { ...outcome, lastHandledReconcileAt: request },
      });
    },
  }));
}
