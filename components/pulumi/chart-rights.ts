// Refuses a chart that an account with rights in its namespaces only could not install, before any step is registered.
import { Report } from "../core/config/problems";
import type { ValueMap } from "../core/config/values";
import { StandIns } from "../core/plan/stand-ins";
import type { Unit } from "../core/plan/types";
import { rightsOn } from "../kube/rights";
import { checkChartRights } from "../kube/survey/rights";
import { chartContents } from "./render-tools";
import type { Target } from "./target";

export async function requireChartRights(units: Unit[], target: Target): Promise<void> {
  const releases = units.flatMap(({ steps }) => steps).filter((step) => step.type === "release");
  const api = releases.length > 0 ? (await target.reached)?.api : undefined;
  if (!api || !(await rightsOn(api).isConfined())) return;
  const report = new Report(target.origin);
  await Promise.all(
    releases.map(async (step) => {
      // A chart may refuse a stand-in. If it cannot be rendered with its real values either, its release says so.
      const values = new StandIns().fill(step.values) as ValueMap;
      const contents = await chartContents(step, values, target.provider).catch(() => undefined);
      await checkChartRights(api, step, contents?.objects ?? [], report);
    }),
  );
  report.throwIfFailed();
}
