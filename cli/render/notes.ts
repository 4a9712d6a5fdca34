export interface Remarks {
  /** Messages about what was left out or replaced by a stand-in. */
  notes: string[];
  /** The notes that name a made-up value, which would be applied as if it were real. */
  standIns: string[];
  /** The file names of the Secrets that were left out because their values are not known at render time. */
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
