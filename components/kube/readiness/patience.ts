// When to give up on a failure. Many heal by themselves: a pull is retried, and an app stops crashing once its database is up.
import { kindOf } from "../../core/plan/names";
import { PASSIVE } from "./built-in";
import type { Finding } from "./verdict";

export interface Moment {
  /** In seconds. */
  time: number;
  /** Something in this run is on its way up, and may mend what fails. */
  othersStart: boolean;
  /** Something in this run is not applied yet, and may start. */
  othersApply: boolean;
}

/** Whether it is on its way up, and not failing on the way. */
export function isStarting({ state, log, ref }: Finding): boolean {
  return state === "waiting" && !log && !(ref && PASSIVE.has(kindOf(ref)));
}

/** The history of one step's findings. */
export class Patience {
  private failingSince = new Map<string | undefined, number>();
  /** By object: its failed tries when others last started. Only a later try shows that they did not help. */
  private readonly triesBefore = new Map<string | undefined, number>();
  private othersLastStarted = -Infinity;

  /** `final` ends the wait. `held` has stood for long enough, but may yet be mended. */
  weigh(findings: Finding[], { time, othersStart, othersApply }: Moment): { final?: Finding; held?: Finding } {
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
    return final ? { final } : { held: due[0] };
  }
}
