// What one pass of tofu-controller's stand-in reads from the cluster and writes to it.
import { setTimeout as sleep } from "node:timers/promises";

export const TOFU = "infra.contrib.fluxcd.io/v1alpha2";
export const STEP_MS = 300;

export const pathOf = ({ namespace, name }) => `/apis/${TOFU}/namespaces/${namespace}/terraforms/${name}`;
const decoded = (text) => Buffer.from(text, "base64").toString();

export class TofuObject {
  /** The run as it was when the pass began. */
  protected object;
  protected status;
  protected revision;

  constructor(
    protected readonly cluster,
    protected readonly controller,
    private readonly pause,
  ) {}

  protected async variables() {
    const { metadata, spec } = this.object;
    const read = async (kind, name) => (await this.cluster.get("v1", kind, `${metadata.namespace}/${name}`)).data;
    const all = {};
    for (const { secretRef, path } of spec.fileMappings ?? [])
      if (path.endsWith(".json"))
        Object.assign(all, JSON.parse(decoded((await read("Secret", secretRef.name))[secretRef.key])));
    for (const { name, value } of spec.vars ?? []) all[name] = value;
    for (const { kind, name, varsKeys } of spec.varsFrom ?? []) {
      const data = await read(kind, name);
      for (const [key, variable = key] of (varsKeys ?? Object.keys(data)).map((entry) => entry.split(":")))
        all[variable] = kind === "Secret" ? decoded(data[key] ?? "") : data[key];
    }
    return all;
  }

  protected writeOutputs(outputs) {
    const entries = Object.entries(outputs).flatMap(([key, value]) =>
      typeof value === "string"
        ? [[key, value]]
        : [
            [key, JSON.stringify(value)],
            [`${key}__type`, '"dynamic"'],
          ],
    );
    return this.putSecret(this.object.spec.writeOutputsToSecret.name, Object.fromEntries(entries));
  }

  protected async putSecret(name, values, more = {}) {
    const path = `/api/v1/namespaces/${this.object.metadata.namespace}/secrets`;
    const data = Object.fromEntries(
      Object.entries(values).map(([key, value]) => [key, Buffer.from(value).toString("base64")]),
    );
    const secret = { metadata: { name, ...more }, data };
    if (!(await this.cluster.api("PUT", `${path}/${name}`, secret))) await this.cluster.api("POST", path, secret);
  }

  protected async setFinalizer(metadata, finalizer, isWanted) {
    for (;;) {
      const live = await this.cluster.api("GET", pathOf(metadata));
      const { resourceVersion, finalizers: had = [], deletionTimestamp } = live?.metadata ?? {};
      if (!live || had.includes(finalizer) === isWanted || (isWanted && deletionTimestamp)) return live;
      const finalizers = isWanted ? [...had, finalizer] : had.filter((one) => one !== finalizer);
      await this.cluster.api("PATCH", pathOf(metadata), { metadata: { resourceVersion, finalizers } });
    }
  }

  protected resetRetries() {
    this.status.reconciliationFailures = 0;
    this.status.conditions = this.status.conditions.filter(({ type }) => type !== "Stalled");
  }

  protected get(type) {
    return this.status.conditions.find((condition) => condition.type === type);
  }

  protected set(type, status, reason, message) {
    const condition = { type, status, reason, message, lastTransitionTime: new Date().toISOString() };
    this.status.conditions = [...this.status.conditions.filter((other) => other.type !== type), condition];
  }

  /** Only an outcome says which generation and revision it is about. */
  protected report(status, reason, message) {
    this.set("Ready", status, reason, message);
    Object.assign(this.status, {
      observedGeneration: this.object.metadata.generation,
      lastAttemptedRevision: this.revision,
    });
  }

  protected fail(reason, error) {
    this.report("False", reason, error);
    return error;
  }

  protected progress(message) {
    this.set("Ready", "Unknown", "Progressing", message);
    return this.save();
  }

  /** A changed condition gets the generation that the run has by now, which may be newer than this pass's. */
  protected async save(duration = STEP_MS) {
    await this.pause();
    const live = await this.cluster.api("GET", pathOf(this.object.metadata));
    for (const condition of this.status.conditions) condition.observedGeneration ??= live?.metadata.generation;
    await this.cluster.api("PATCH", `${pathOf(this.object.metadata)}/status`, { status: this.status });
    await sleep(duration);
  }

  protected warn(reason, message) {
    const { name, namespace, uid } = this.object.metadata;
    const involvedObject = { apiVersion: TOFU, kind: "Terraform", name, namespace, uid };
    const event = { type: "Warning", reason, message, involvedObject, lastTimestamp: new Date().toISOString() };
    return this.cluster.api("POST", `/api/v1/namespaces/${namespace}/events`, {
      metadata: { generateName: name },
      ...event,
    });
  }

  protected note(what) {
    const { namespace, name } = this.object.metadata;
    this.controller.events.push(`${what} Terraform ${namespace}/${name}`);
  }
}
