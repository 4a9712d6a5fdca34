/** A map whose first entries are made when they are asked for, so that a config loads only the code that it uses. */
export class OnDemand<T> {
  private readonly makers: Map<string, () => T>;

  constructor(makers: Record<string, () => T>) {
    this.makers = new Map(Object.entries(makers));
  }

  get(name: string): T | undefined {
    const value = this.makers.get(name)?.();
    if (value !== undefined) this.set(name, value);
    return value;
  }

  set(name: string, value: T): void {
    this.makers.set(name, () => value);
  }

  has(name: string): boolean {
    return this.makers.has(name);
  }

  delete(name: string): boolean {
    return this.makers.delete(name);
  }

  keys(): Iterable<string> {
    return this.makers.keys();
  }

  *[Symbol.iterator](): Iterator<[string, T]> {
    for (const [name, make] of this.makers) yield [name, make()];
  }
}
