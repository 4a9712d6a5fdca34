// Refuses the removal of a run that is really a rename or a move, by which the run would lose its state.
import { formatPath } from "../../core/config/problems";
import { valueAt } from "../../core/config/values";
import { describeObject, refOf } from "../../core/plan/names";
import type { Manifest } from "../../core/plan/types";
import type { RemovalCheck } from "../../core/plugins/hooks";

/** A hash of where a run keeps its state. */
export const STATE = "slipway/state";

const stateOf = ({ metadata }: Manifest): unknown => metadata.annotations?.[STATE];

export const checkRemoval: RemovalCheck = ({ live, path, arriving, unprotected }) => {
  const old = describeObject(refOf(live));
  const heir = arriving.find(({ object }) => stateOf(object) === stateOf(live));
  if (heir) {
    if (valueAt(live, ["spec", "destroyResourcesOnDeletion"]) !== true) return undefined;
    const message = `takes over the state of ${old}, whose deletion would then destroy all that is in it; undo this change, and first run \`up\` with \`onDelete: keep\``;
    return { path: heir.path, message };
  }
  const twin = !unprotected && arriving.find(({ object }) => isSameRun(object, live));
  if (!twin) return undefined;
  const { name, namespace } = live.metadata;
  const from = path.length > 1 && formatPath(path) !== formatPath(twin.path) ? ` of ${formatPath(path)}` : "";
  const ways = [
    twin.object.metadata.name === name
      ? `to keep that, set \`namespace: ${namespace}\``
      : `to rename it, set \`renamedFrom: ${name}\` and keep its namespace`,
    "to move it, give it a `backend` that names the same state as before",
    "to start afresh, remove the old run in an `up` of its own",
  ];
  return {
    path: twin.path,
    message: `would start from empty state, and abandon the state of ${old}${from}; ${ways.join("; ")}`,
  };
};

/** Whether two runs have the same name or the same module, at any version. */
function isSameRun(one: Manifest, other: Manifest): boolean {
  return one.metadata.name === other.metadata.name || moduleOf(one) === moduleOf(other);
}

function moduleOf(run: Manifest): string {
  const text = (...keys: string[]): string | undefined => {
    const value = valueAt(run, ["spec", ...keys]);
    return typeof value === "string" ? value : undefined;
  };
  // A source of the run's own is named after the run, and ends in a hash of its address.
  const source = text("sourceRef", "name")?.replace(/^.*-(?=[0-9a-f]{8}$)/, "");
  return text("module", "source")?.split("?")[0] ?? text("path") ?? source ?? run.metadata.name;
}
