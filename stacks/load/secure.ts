import { isMap, type Value } from "../../components/core/config/values";

/** Whether a value is one that `pulumi config set --secret` has encrypted. */
export function isSecure(value: Value): boolean {
  return isMap(value) && typeof value.secure === "string" && Object.keys(value).length === 1;
}
