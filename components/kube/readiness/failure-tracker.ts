// Decides when `up` gives up on a failure. Many failures heal by themselves: a pull is retried, and an app stops
// crashing once its database is up.
import { kindOf } from "../../core/plan/names";
import { PASSIVE } from "./built-in";
import type { Finding } from "./verdict";

/** What the rest of the run is doing, at one poll. */
export interface RunState {
  /** In seconds. */
  time: number;
  /** Another object is still starting, and the failure may heal once it is up. */
  othersStart: boolean;
  /** Another object is not applied yet. */
  othersApply: boolean;
}

/** Whether the object is starting pods, and none of them has crashed. */
export function isStarting({ state, log, ref }: Finding): boolean {
  return state === "waiting" && !log && !(ref && PASSIVE.has(kindOf(ref)));
}

/** Remembers, for one step, since when each of its objects has been failing. */
export class FailureTracker {
  private failingSince = new Map<string | undefined, number>();
  /** By object: how often it had failed while others were starting. Only a later failure counts against it. */
  private readonly triesBefore = new Map<string | undefined, number>();
  private othersLastStarted = -Infinity;

  /** `final` ends the wait. `overdue` is past its grace period, but another try or another workload may mend it. */
  update(findings: Finding[], { time, othersStart, othersApply }: RunState): { final?: Finding; overdue?: Finding } {
    if (othersStart) {
      this.othersLastStarted = time;
      for (const { object, tries } of findings) this.triesBefore.set(object, tries?.failed ?? 0);
    }
    const failures = findings.filter(({ state }) => state === "failed");
    this.failingSince = new Map(failures.map(({ object }) => [object, this.failingSince.get(object) ?? time]));
    const due = failures.filter(({ object, grace = 0 }) => time - (this.failingSince.get(object) ?? time) >= grace);
    const final = due.find(({ object, awaitsOthers, tries, grace = 0 }) => {
      if (tries?.isRunning) return false;
      if (!awaitsOthers) return true;
      if (othersStart || othersApply) return false;
      return tries ? tries.failed > (this.triesBefore.get(object) ?? 0) : time - this.othersLastStarted >= grace;
    });
    return final ? { final } : { overdue: due[0] };
  }
}
