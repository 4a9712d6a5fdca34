export interface Remarks {
  /** What is left out or stood in for. */
  notes: string[];
  /** The notes that name a made-up value, which would be applied as if it were real. */
  standIns: string[];
  /** The files of the Secrets that the config has, but whose values are not known here. */
  unreadSecrets: string[];
}

export class Notes {
  private readonly isStandIn = new Map<string, boolean>();

  readonly unreadSecrets = new Set<string>();

  add(note: string): void {
    this.isStandIn.set(note, false);
  }

  standIn(note: string): void {
    this.isStandIn.set(note, true);
  }

  get remarks(): Remarks {
    const notes = [...this.isStandIn.keys()];
    return {
      notes,
      standIns: notes.filter((note) => this.isStandIn.get(note)),
      unreadSecrets: [...this.unreadSecrets],
    };
  }
}
