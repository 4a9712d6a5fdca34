// From the config that Pulumi hands a program to a Platform.
import * as pulumi from "@pulumi/pulumi";
import { INVALID, isMap, mapValues, placeholders, type Value, type ValueMap } from "../components/core/config/values";
import { STACK_PLATFORM } from "../components/core/plan/names";
import type { PlatformArgs } from "../components/library/args";
import { Platform, type PlatformOptions } from "../components/platform";
import { isConfigSecret } from "../components/pulumi/internals/runtime";
import { makeGate } from "./gate/register";
import { findProject, loadConfig, stackFileOf } from "./load";
import type { LoadedConfig } from "./load/config";
import { PREFIX, withoutPrefix } from "./load/config-file";
import { isSecretData, misplacedSecure, sealed } from "./load/scalars";

/** Deploys the current stack's config, and gives its outputs. */
export function runStack(): Record<string, unknown> {
  const { directory = process.cwd(), stackDirectory = directory } = findProject(process.cwd()) ?? {};
  const values = mapValues(withoutPrefix(pulumi.runtime.allConfig()), fromPulumi);
  const { config, origin, report } = loadConfig(stackFileOf(pulumi.getStack(), stackDirectory), {
    shownFrom: directory,
    values,
  });

  // Pulumi flags only a whole key as secret. Where no file showed which leaf is, any of them may be.
  for (const key of Object.keys(values).filter(
    (key) => isConfigSecret(PREFIX + key) && placeholders(config[key]).length === 0,
  )) {
    if (key !== "secrets") report.error([key], misplacedSecure(["KEY"]));
    config[key] = key === "secrets" ? sealAll(config[key], [key]) : INVALID;
  }

  return deployConfig({ config, origin, report });
}

export function deployConfig(loaded: LoadedConfig): Record<string, unknown> {
  return outputsOf(newPlatform(loaded));
}

export function newPlatform({ config, origin, report }: LoadedConfig, narrow?: PlatformOptions["narrow"]): Platform {
  return new Platform(STACK_PLATFORM, config as unknown as PlatformArgs, {
    source: { origin, report },
    narrow,
    makeGate,
  });
}

export function outputsOf({ outputs, workloads }: Platform): Record<string, unknown> {
  return { ...outputs, workloads };
}

/** Pulumi passes a map or a list as JSON, and anything else as it is. */
function fromPulumi(text: string): Value {
  try {
    return /^[[{]/.test(text) ? (JSON.parse(text) as ValueMap) : text;
  } catch {
    return text;
  }
}

function sealAll(value: Value, path: string[]): Value {
  if (isMap(value)) return mapValues(value, (item, key) => sealAll(item, [...path, key]));
  return isSecretData(path) && typeof value === "string" ? sealed(value, path) : value;
}
