// Builds a Platform from the stack config that Pulumi passes to the program.
import * as pulumi from "@pulumi/pulumi";
import { INVALID, isMap, mapValues, placeholders, type Value, type ValueMap } from "../components/core/config/values";
import { STACK_PLATFORM } from "../components/core/plan/names";
import type { PlatformArgs } from "../components/library/args";
import { Platform, type PlatformOptions } from "../components/platform";
import { isConfigSecret } from "../components/pulumi/internals/runtime";
import { findProject, loadConfig, stackFileOf } from "./load";
import type { LoadedConfig } from "./load/config";
import { PREFIX, withoutPrefix } from "./load/config-file";
import { asSecret, isSecretData, misplacedSecure } from "./load/scalars";

/** Deploys the current stack's config and returns the stack's outputs. */
export function runStack(): Record<string, unknown> {
  const { directory = process.cwd(), stackDirectory = directory } = findProject(process.cwd()) ?? {};
  const values = mapValues(withoutPrefix(pulumi.runtime.allConfig()), fromPulumi);
  const { config, origin, report, doubts } = loadConfig(stackFileOf(pulumi.getStack(), stackDirectory), {
    shownFrom: directory,
    values,
  });

  // Pulumi flags only a top-level key as secret. If the stack file did not show which leaf is, treat all as secret.
  for (const key of Object.keys(values).filter(
    (key) => isConfigSecret(PREFIX + key) && placeholders(config[key]).length === 0,
  )) {
    if (key !== "secrets") report.error([key], misplacedSecure(["KEY"]));
    config[key] = key === "secrets" ? markAllSecret(config[key], [key]) : INVALID;
  }

  return deployConfig({ config, origin, report, doubts });
}

export function deployConfig(loaded: LoadedConfig): Record<string, unknown> {
  return outputsOf(newPlatform(loaded));
}

export function newPlatform({ config, ...source }: LoadedConfig, options?: PlatformOptions): Platform {
  return new Platform(STACK_PLATFORM, config as unknown as PlatformArgs, { ...options, source });
}

export function outputsOf({ outputs, workloads }: Platform): Record<string, unknown> {
  return { ...outputs, workloads };
}

/** Pulumi passes a map or a list as JSON, and any other value as plain text. */
function fromPulumi(text: string): Value {
  try {
    return /^[[{]/.test(text) ? (JSON.parse(text) as ValueMap) : text;
  } catch {
    return text;
  }
}

function markAllSecret(value: Value, path: string[]): Value {
  if (isMap(value)) return mapValues(value, (item, key) => markAllSecret(item, [...path, key]));
  return isSecretData(path) && typeof value === "string" ? asSecret(value, path) : value;
}
