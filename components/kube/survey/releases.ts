// Checks a Helm release that the plan installs or upgrades.
import { markerOf } from "../../core/plan/charts";
import { releaseRef } from "../../core/plan/names";
import type { ReleaseStep } from "../../core/plan/types";
import { isUnderWay, wasInterrupted } from "../interrupted-release";
import type { Context } from "./context";

export async function checkRelease(step: ReleaseStep, context: Context): Promise<void> {
  const { objects, owner, report, result } = context;
  const { id, name, namespace, path } = step;
  const markerRef = markerOf(step);
  const [record, marker] = await Promise.all([objects.find(releaseRef(namespace, name)), objects.find(markerRef)]);
  if (record) result.live.set(id, record);
  const status = record?.labels?.status ?? "";
  if (wasInterrupted({ record, marker, markerRef }, owner)) {
    report.warn(
      path,
      `${status === "failed" ? "an earlier" : "an interrupted"} run left its Helm release ${status}; \`up\` runs Helm again`,
    );
  } else if (isUnderWay(record)) {
    const command = `helm ${status === "pending-upgrade" || status === "pending-rollback" ? "rollback" : "uninstall"} ${name} --namespace ${namespace}`;
    report.error(
      path,
      `its Helm release is stuck in ${status}, and not by a run of this stack; unless \`helm\` is still at work on it, run \`${command}\``,
    );
  }
}
