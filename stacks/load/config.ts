import type { Origin, Report } from "../../components/core/config/problems";
import type { ValueMap } from "../../components/core/config/values";

export interface LoadedConfig {
  config: ValueMap;
  origin: Origin;
  /** Holds what is wrong in the files, to be thrown with what is wrong in their values. */
  report: Report;
}
