// Whether an operator with `install: false` has been removed. Its CRDs stay, and its objects keep their last status.
import type { Expectation } from "../../core/plan/types";
import type { ClusterApi } from "../api";
import { isSpecFromSlipway } from "../managed-fields";
import { unlessForbidden } from "./snapshot";

/** True only if Slipway installed its CRD. One that was installed by hand may have any names, so it is trusted. */
export async function isOperatorRemoved(
  api: ClusterApi,
  { object, signs }: Extract<Expectation, { type: "running" }>,
): Promise<boolean> {
  const query = (name: string): Record<string, string> => ({ fieldSelector: `metadata.name=${name}` });
  const isThere = async (sign: typeof object): Promise<boolean> =>
    (await api.list(sign, query(sign.name)).catch(unlessForbidden))?.length !== 0;
  const [crd] = await api.list(object, query(object.name));
  return crd !== undefined && isSpecFromSlipway(crd) && !(await Promise.all(signs.map(isThere))).includes(true);
}
