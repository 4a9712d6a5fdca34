import * as pulumi from "@pulumi/pulumi";

/** One operator, secret or workload. */
export class Part extends pulumi.ComponentResource {
  /** Its resources, by `Kind/namespace/name`. Helm releases and what kustomize makes join it once `ready` ends. */
  readonly nodes: Record<string, pulumi.Resource> = {};
  private readonly pending: Promise<unknown>[] = [];
  /** Ends when all its resources are registered. */
  readonly ready: Promise<void>;

  constructor(component: string, name: string, opts?: pulumi.ComponentResourceOptions) {
    // Arguments given to `super` would be saved in state, secrets among them.
    super(`slipway:index:${component}`, name, {}, opts);
    this.ready = Promise.resolve().then(async () => void (await Promise.all(this.pending)));
    // An open call keeps the program running until then.
    this.registerOutputs(this.ready.then(() => ({})));
  }

  /** Has whoever depends on this component wait for work that is still to register resources. */
  include(work: Promise<unknown>): void {
    this.pending.push(work);
  }

  protected override async initialize(): Promise<void> {
    // This is called before the fields are set.
    await Promise.resolve();
    await this.ready;
  }
}
