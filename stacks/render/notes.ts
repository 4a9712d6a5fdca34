export interface Remarks {
  /** What is left out or stood in for. */
  notes: string[];
  /** The notes that name a made-up value, which would be applied as if it were real. */
  standIns: string[];
}

export class Notes {
  private readonly isStandIn = new Map<string, boolean>();

  add(note: string): void {
    this.isStandIn.set(note, false);
  }

  standIn(note: string): void {
    this.isStandIn.set(note, true);
  }

  get remarks(): Remarks {
    const notes = [...this.isStandIn.keys()];
    return { notes, standIns: notes.filter((note) => this.isStandIn.get(note)) };
  }
}
