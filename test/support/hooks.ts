// Calls the catalog's hooks as `up` and `status` do.
import { catalog } from "../../components/catalog";
import { kindOf } from "../../components/core/plan/names";

export const judge = async (subject) => catalog.hooksFor().ready[kindOf(subject.ref)](subject);

/** Each check of the plan, with `fault(live, others, all)` to run its hook. */
export const checksOf = (plan) =>
  plan.units.flatMap((unit) =>
    unit.expectations
      .filter(({ type }) => type === "check")
      .map((check) => ({
        ...check,
        fault: (live, others = [], all = others) =>
          catalog.hooksFor(unit).checks[check.hook]({ live, others, all }, check.args),
      })),
  );
