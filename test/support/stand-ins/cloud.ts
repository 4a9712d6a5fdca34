// What the stand-ins of the Terraform controllers have in place of Terraform and a cloud. A module has one resource,
// whose attributes are its variables.
import { isDeepStrictEqual } from "node:util";

export class Cloud {
  /** Each apply, as `{ name, revision, variables }`. */
  readonly applied = [];
  /** By run: the attributes of its resource. Change them to make it drift. */
  readonly resources = new Map();
  /** By run: a state lock, as Terraform records it. */
  readonly locks = new Map();
  /** Gives Terraform's error for `{ name, revision, variables, step }`, where the step is `plan` or `apply`. */
  fault: (attempt) => string | undefined = () => undefined;
  /** Gives the outputs for `{ name, revision, variables }`. */
  outputs: (attempt) => object = () => ({});

  /** Undefined if there is nothing to change. */
  plan({ name, revision, variables, destroy }) {
    const [before, after] = [this.resources.get(name) ?? null, destroy ? null : { ...variables, module: revision }];
    if (isDeepStrictEqual(before, after)) return undefined;
    return { actions: [!before ? "create" : after ? "update" : "delete"], before, after };
  }

  apply(attempt) {
    const { name, revision, variables } = attempt;
    this.resources.set(name, this.plan(attempt)?.after);
    this.applied.push({ name, revision, variables });
  }
}
