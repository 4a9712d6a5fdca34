import assert from "node:assert/strict";
import { isMap } from "../../components/core/config/values";
import { upstreamYaml } from "./upstream";

/** Asserts that upstream's values.yaml has each key. `open` are the keys under which a chart takes anything. */
export async function assertChartTakes(chart: string, values, open: string[] = []) {
  const unknown = (ours, theirs, at) =>
    Object.entries(ours).flatMap(([key, value]) => {
      if (!Object.hasOwn(theirs, key)) return [at + key];
      return isMap(value) && !open.includes(key) ? unknown(value, theirs[key], `${at}${key}.`) : [];
    });
  assert.deepEqual(unknown(values, await upstreamYaml(`${chart}/values.yaml`), ""), []);
}
