import { randomBytes, randomInt } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { CheckFailure, Provider } from "@pulumi/pulumi/provider";

type Properties = Record<string, unknown>;

// How the engine's protocol marks a secret, and a value that a preview does not know yet.
const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

interface ResourceType {
  /** Every input. A change to any of them replaces the resource. */
  defaults: Properties;
  problems(inputs: Properties): CheckFailure[];
  generate(inputs: Properties): { id: string; outputs: Properties };
}

interface CharacterClass {
  characters: string;
  enabled: boolean;
  minimum: number;
}

const TEXT_DEFAULTS: Properties = {
  ...{ length: undefined, keepers: undefined, overrideSpecial: undefined },
  ...{ upper: true, lower: true, numeric: true, special: true },
  ...{ minUpper: 0, minLower: 0, minNumeric: 0, minSpecial: 0 },
};

const TYPES: Record<string, ResourceType> = {
  "random:index/randomPassword:RandomPassword": {
    defaults: TEXT_DEFAULTS,
    problems: textProblems,
    generate: (inputs) => ({ id: "none", outputs: { result: secret(randomText(inputs)) } }),
  },
  // The official plugin holds these two to be public: each is its resource's id, which cannot be secret.
  "random:index/randomString:RandomString": {
    defaults: TEXT_DEFAULTS,
    problems: textProblems,
    generate: (inputs) => {
      const result = randomText(inputs);
      return { id: result, outputs: { result } };
    },
  },
  "random:index/randomId:RandomId": {
    defaults: { byteLength: undefined, keepers: undefined, prefix: undefined },
    problems: (inputs) => countProblems(inputs, "byteLength"),
    generate: ({ byteLength, prefix = "" }) => {
      const bytes = randomBytes(Number(byteLength));
      const id = bytes.toString("base64url");
      const hex = bytes.toString("hex");
      const forms = { b64Url: id, b64Std: bytes.toString("base64"), hex, dec: BigInt(`0x${hex}`) };
      return { id, outputs: mapValues(forms, (form) => `${String(prefix)}${String(form)}`) };
    },
  },
};

/** Stands in for the official random plugin. The engine calls `create` only in an update, so previews see unknowns. */
export function randomProvider(version: string): Required<Pick<Provider, "version" | "check" | "diff" | "create">> {
  return {
    version,
    check: async (urn, _olds, news: Properties) => {
      const type = typeOf(urn);
      const inputs = settings(type, news);
      const known = !Object.values(inputs).includes(UNKNOWN);
      return { inputs: news, failures: known ? type.problems(inputs) : [] };
    },
    diff: async (_id, urn, olds: Properties, news: Properties) => {
      const type = typeOf(urn);
      const [before, after] = [settings(type, olds), settings(type, news)];
      const replaces = Object.keys(type.defaults).filter((key) => !isDeepStrictEqual(before[key], after[key]));
      return { changes: replaces.length > 0, replaces };
    },
    create: async (urn, inputs: Properties) => {
      const type = typeOf(urn);
      const complete = settings(type, inputs);
      const { id, outputs } = type.generate(complete);
      return { id, outs: { ...withoutEmpty(complete), ...inputs, ...outputs } };
    },
  };
}

function typeOf(urn: string): ResourceType {
  const token = urn.split("::")[2]?.split("$").at(-1) ?? urn;
  const type = TYPES[token];
  if (type) return type;
  throw new Error(`The sandbox's stand-in random plugin has RandomPassword, RandomString and RandomId, not ${token}.`);
}

/** The inputs in clear, with defaults. `number` is the former name of `numeric`. */
function settings(type: ResourceType, properties: Properties): Properties {
  const given = reveal(properties) as Properties;
  given.numeric ??= given.number;
  return mapValues(type.defaults, (fallback, key) => given[key] ?? fallback);
}

function characterClasses(inputs: Properties): CharacterClass[] {
  const of = (characters: string, enabled: unknown, minimum: unknown): CharacterClass => ({
    characters,
    enabled: enabled === true,
    minimum: Number(minimum),
  });
  return [
    of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", inputs.upper, inputs.minUpper),
    of("abcdefghijklmnopqrstuvwxyz", inputs.lower, inputs.minLower),
    of("0123456789", inputs.numeric, inputs.minNumeric),
    of(String(inputs.overrideSpecial || "!@#$%&*()-_=+[]{}<>:?"), inputs.special, inputs.minSpecial),
  ];
}

function countProblems(inputs: Properties, property: string): CheckFailure[] {
  const count = inputs[property];
  return Number.isInteger(count) && Number(count) >= 1 ? [] : [{ property, reason: "must be a whole number above 0" }];
}

function textProblems(inputs: Properties): CheckFailure[] {
  const classes = characterClasses(inputs);
  const required = classes.reduce((sum, { minimum }) => sum + minimum, 0);
  const problems = countProblems(inputs, "length");
  if (required > Number(inputs.length)) {
    problems.push({ property: "length", reason: `must be at least ${required}, the sum of the minimums` });
  }
  if (!classes.some(({ enabled }) => enabled)) {
    problems.push({ property: "special", reason: "one of upper, lower, numeric and special must be true" });
  }
  return problems;
}

function randomText(inputs: Properties): string {
  const classes = characterClasses(inputs);
  const picked: string[] = [];
  // Each lands at a random place, so that the required characters do not lead.
  const pick = (from: string[]): unknown =>
    picked.splice(randomInt(picked.length + 1), 0, from[randomInt(from.length)] ?? "");
  for (const { characters, minimum } of classes) {
    for (let count = 0; count < minimum; count++) pick([...characters]);
  }
  const allowed = classes.flatMap(({ characters, enabled }) => (enabled ? [...characters] : []));
  while (picked.length < Number(inputs.length)) pick(allowed);
  return picked.join("");
}

function secret(value: string): Properties {
  return { [SIGNATURE]: SECRET, value };
}

function reveal(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  const properties = value as Properties;
  return properties[SIGNATURE] === SECRET ? reveal(properties.value) : mapValues(properties, reveal);
}

function mapValues(properties: Properties, map: (value: unknown, key: string) => unknown): Properties {
  return Object.fromEntries(Object.entries(properties).map(([key, value]) => [key, map(value, key)]));
}

function withoutEmpty(properties: Properties): Properties {
  return Object.fromEntries(Object.entries(properties).filter(([, value]) => value !== undefined));
}
