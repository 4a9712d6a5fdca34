// A plan is stored with `JSON.stringify`, which leaves out every secret and every input of a caller's.
import type { Path } from "../config/problems";
import { Deferred, isMap, PLACEHOLDER, type Source } from "../config/values";
import type { Plan } from "../plan/types";
import type { Catalog } from "../plugins/catalog";
// Defines the functions that the planner itself puts in a plan.
import "./index";

/** Reads a stored plan. It can be compared and rendered, but it lacks the secrets that a deployment needs. */
export function parsePlan(text: string, catalog: Catalog): Plan {
  const plan = JSON.parse(text, (_, value: unknown) =>
    isMap(value) && PLACEHOLDER in value ? new Deferred(value[PLACEHOLDER] as Source, value.path as Path) : value,
  ) as Plan;
  // Loading a type defines the functions that the plan names.
  catalog.loadAll();
  return plan;
}
