// Reads and validates a fleet file, which says which apps run on which clusters.
import { dirname, resolve } from "node:path";
import { LineCounter, visit } from "yaml";
import { z } from "zod";
import { anyMap, dnsLabel, labels, matching } from "../../components/core/config/fields";
import { LIMITS, pastLimit } from "../../components/core/config/limits";
import { parse } from "../../components/core/config/parse";
import {
  ConfigError,
  formatPath,
  Report,
  suggest,
  type Path,
  type Position,
} from "../../components/core/config/problems";
import { sortedEntries } from "../../components/core/config/values";
import { lostSpelling, offsetOf, parseOneDocument, readDocument } from "../../components/core/config/yaml";
import { folderOrigin } from "../../components/files";
import type { Doubt } from "../../components/kube/survey/doubts";
import { shownFrom } from "../load/config-file";

const SPELL_ALIKE = "spell the two alike or, if the app is not for this cluster, make them differ by more than that";

const memberSchema = z.strictObject({
  wave: z.int().min(0).default(1).describe("Lower waves go first, and last for `destroy`."),
  labels: labels.default({}).describe("What apps select it by, and the values of ${cluster.labels.NAME}."),
  cluster: anyMap.describe("As `slipway:cluster`."),
  vars: anyMap.default({}).describe("They win over the apps' own."),
  pulumiConfig: z.record(z.string(), z.string()).default({}).describe("Config of other packages, such as aws:region."),
});

const appSchema = z.strictObject({
  file: z.string().min(1).describe("A file of `slipway:` config, from the fleet file."),
  selector: labels.default({}).describe("The labels that a cluster must all have. Default: every cluster."),
});

const fleetSchema = z.strictObject({
  name: matching(/^[A-Za-z0-9][\w.-]{0,99}$/, "letters, digits, hyphens, underscores and dots").describe(
    "The Pulumi project of its stacks.",
  ),
  parallel: z.int().min(1).default(4).describe("How many clusters are worked on at once."),
  maxFailures: z.int().min(0).default(0).describe("Per wave. One more stops the rollout."),
  clusters: z.record(dnsLabel, memberSchema).describe("Each is one stack, named by its key."),
  apps: z.record(z.string(), appSchema).describe("What runs on the clusters that match."),
});

export type Member = z.output<typeof memberSchema> & {
  key: string;
  apps: { key: string; file: string }[];
  /** Its labels that an app's selector misses only by spelling. */
  doubts: Doubt[];
};

export interface Fleet extends Pick<z.output<typeof fleetSchema>, "name" | "parallel" | "maxFailures"> {
  file: string;
  /** Sorted by wave, then by key. */
  members: Member[];
  locate(path: Path): Position;
  report: Report;
}

export function readFleet(given: string, base = process.cwd()): Fleet {
  const file = resolve(given);
  const disk = folderOrigin(dirname(file), (one) => shownFrom(base, one));
  const lines = new LineCounter();
  const document = parseOneDocument(disk.read(file) ?? "", lines);
  const position = (offset = 0): Position => {
    const { line, col } = lines.linePos(offset);
    return { file: shownFrom(base, file), line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const locate = (path: Path): Position => position(offsetOf(document, path));
  const report = new Report({ locate });

  const read = readDocument(document);
  if ("fault" in read)
    throw new ConfigError([{ ...position(read.offset), path: formatPath(read.path), message: read.fault }]);
  visit(document, {
    Scalar(_, { value, source, range }) {
      if (lostSpelling({ value, source }) === undefined) return;
      report.add({
        ...position(range?.[0]),
        path: "",
        message: `${source} is read as ${value}; write "${source}" for text, or ${value} for the number`,
      });
    },
  });
  const fleet = parse(fleetSchema, read.value ?? {}, [], report);
  if (Object.keys(fleet?.clusters ?? {}).length > LIMITS.fleetClusters)
    report.error(["clusters"], pastLimit("fleetClusters"));
  report.throwIfFailed();
  const { clusters = {}, apps = {}, name = "", parallel = 1, maxFailures = 0 } = fleet ?? {};

  const members: Member[] = sortedEntries(clusters).map(([key, member]) => ({ ...member, key, apps: [], doubts: [] }));
  for (const [key, app] of sortedEntries(apps)) {
    const location = resolve(dirname(file), app.file);
    if (disk.read(location) === undefined)
      report.error(["apps", key, "file"], `there is no file ${app.file}; paths start at the fleet file`);
    const chosen = members.filter((member) =>
      Object.entries(app.selector).every(([label, value]) => member.labels[label] === value),
    );
    for (const member of chosen) member.apps.push({ key, file: location });
    if (chosen.length === 0) warnOfSelector(key, app.selector, members, report);
    for (const member of members) {
      const miss = misspelling(key, app.selector, member);
      if (!miss) continue;
      const path = ["clusters", member.key, "labels", miss.label];
      member.doubts.push({ ...locate(path), path: formatPath(path), message: miss.message, fix: SPELL_ALIKE });
      if (chosen.length > 0) report.warn(path, `${miss.message}; spell the two alike`);
    }
  }
  report.throwIfFailed();
  return { file, name, parallel, maxFailures, members: members.sort((a, b) => a.wave - b.wave), locate, report };
}

function warnOfSelector(app: string, selector: Record<string, string>, members: Member[], report: Report): void {
  const known = new Set(members.flatMap((member) => Object.entries(member.labels).map((pair) => pair.join(": "))));
  const unknown = Object.entries(selector)
    .map((pair) => pair.join(": "))
    .find((pair) => !known.has(pair));
  const fix =
    unknown === undefined ? "no cluster has all these labels" : suggest(unknown, known, "give a cluster this label");
  report.warn(["apps", app, "selector"], `matches no cluster, so \`up\` removes this app wherever it runs; ${fix}`);
}

/** The label by which a selector misses a cluster only in capitals or punctuation, as `env: prod` misses `env: Prod`. */
function misspelling(
  app: string,
  selector: Record<string, string>,
  { labels }: Member,
): { label: string; message: string } | undefined {
  const loose = (pair: string[]): string => pair.map((text) => text.toLowerCase().replace(/[-_.]/g, "")).join(" ");
  const missed = Object.entries(selector).filter(([label, value]) => labels[label] !== value);
  const alike = missed.map((pair) => Object.entries(labels).find((other) => loose(other) === loose(pair)));
  const [label, value] = alike[0] ?? [];
  if (label === undefined || alike.includes(undefined)) return undefined;
  const message = `is \`${label}: ${value}\`, but the app ${app} selects \`${missed[0]?.join(": ")}\` and so does not run here`;
  return { label, message };
}
