import * as pulumi from "@pulumi/pulumi";

/** The component of one unit of the plan, such as an operator, a secret or a workload. */
export class Part extends pulumi.ComponentResource {
  /** Its resources, by `Kind/namespace/name`. Helm releases and what kustomize makes join it once `ready` ends. */
  readonly nodes: Record<string, pulumi.Resource> = {};
  // These are `#private`, as Pulumi prints every property of an exported component.
  readonly #pending: Promise<unknown>[] = [];
  #outputs?: () => Promise<pulumi.Inputs>;
  /** Ends when all its resources are registered. */
  readonly ready: Promise<void>;

  constructor(component: string, name: string, opts?: pulumi.ComponentResourceOptions) {
    // Arguments given to `super` would be saved in state, secrets among them.
    super(`slipway:index:${component}`, name, {}, opts);
    this.ready = Promise.resolve().then(async () => void (await Promise.all(this.#pending)));
    // While this call is pending, the SDK keeps the program running.
    this.registerOutputs(this.ready.then(() => this.#outputs?.() ?? {}));
  }

  /** Makes this component's dependents wait for `work`, which may register more of its resources. */
  include(work: Promise<unknown>): void {
    this.#pending.push(work);
  }

  /** @internal Gives it outputs for the state, which are asked for once it is `ready`. */
  record(outputs: () => Promise<pulumi.Inputs>): void {
    this.#outputs = outputs;
  }

  protected override async initialize(): Promise<void> {
    // The base class calls this before the fields above are set, so yield once.
    await Promise.resolve();
    await this.ready;
  }
}
