// The secret values that can be known without a deployment.
import { spawnSync } from "node:child_process";
import { dirname, resolve } from "node:path";
import { evaluate } from "../../components/core/config/derive";
import { isMap, own, replaceDeferred, valueAt, type Json, type Value } from "../../components/core/config/values";
import type { Plan } from "../../components/core/plan/types";
import { isSecretData } from "../../stacks/load/scalars";

/** Returns the stack's `slipway:secrets` with each `secure:` value decrypted, or undefined if Pulumi cannot. */
export type SecureValues = () => Value;

/** Calls `pulumi config get` at most once, when a value is first needed. It never prompts for a passphrase. */
export function pulumiSecrets(stackFile: string, stack: string): SecureValues {
  let answer: { value: Value } | undefined;
  const ask = (): Value => {
    const file = resolve(stackFile);
    const args = ["config", "get", "slipway:secrets", "--json", "--stack", stack, "--config-file", file];
    const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
    const { status, stdout } = spawnSync("pulumi", [...args, "--non-interactive"], { cwd: dirname(file), env });
    try {
      return status === 0 ? valueAt(JSON.parse(stdout.toString()) as Json, ["objectValue"]) : undefined;
    } catch {
      // The error is dropped because its message would quote the secret values.
      return undefined;
    }
  };
  return () => (answer ??= { value: ask() }).value;
}

/** Returns a value with its secrets in clear, or the reason why one is unknown. A secret never gets a stand-in. */
export function reveal(value: Value, plan: Plan, secure?: SecureValues): { value: Json } | { unknown: string } {
  let unknown: string | undefined;
  const fail = (cause: string): null => ((unknown ??= cause), null);
  const fill = (part: Value): Json =>
    replaceDeferred(part, ({ source, path, input }) => {
      if (source.type === "derived") {
        const from = fill(source.from);
        return unknown === undefined ? evaluate(source, from) : null;
      }
      if (source.type === "input" && isSecretData(path)) {
        const found = valueAt(secure?.(), path.slice(1));
        const cause = "a `secure:` value that `pulumi config get` does not give without a prompt";
        return found === undefined || isMap(found) ? fail(cause) : String(found);
      }
      if (source.type === "input") return input;
      if (source.type !== "secret" && source.type !== "generated") return fail("a value known only at deployment");
      const unit = plan.units.find(({ kind, key, name }) =>
        source.type === "secret"
          ? kind === "secret" && key === source.name
          : kind === "workload" && name === source.name,
      );
      const entry = own(unit?.secretValues, source.key);
      return entry && "value" in entry ? fill(entry.value) : fail("a generated value, which only Pulumi's state keeps");
    }) as Json;
  const filled = fill(value);
  return unknown === undefined ? { value: filled } : { unknown };
}
