// Holds the commands that a page shows to what `--help` says.
import assert from "node:assert/strict";
import { join } from "node:path";
import { run } from "../support/cluster";
import { blocksOf, spansOf } from "./markdown";

const MAIN = join(__dirname, "../../dist/cli/main.js");
const CALL = /(?:^|\$ |\$\(|&& |npx (?:--no-install )?)slipway +(.*)|cli\/main\.js +(.*)/gm;

/** By command, such as "fleet up": its flags, each with its choices if it has any. "" is `slipway` itself. */
export async function slipwayCommands(path = [], found = new Map()) {
  const { stdout } = await run(process.execPath, [MAIN, ...path, "--help"]);
  assert.match(stdout, /^Usage: slipway/);
  const entries = (title) =>
    new RegExp(`^${title}:\n((?:  .*\n)+)`, "m")
      .exec(stdout)?.[1]
      .split(/^ {2}(?=\S)/m)
      .slice(1) ?? [];
  const flags = entries("Options").flatMap((entry) => {
    const choices = /\(choices:([^]*?)(default|\))/.exec(entry)?.[1].match(/[\w-]+/g);
    return entry
      .split(/ {2}/)[0]
      .match(/(?<!\S)--?[\w-]+/g)
      .map((flag) => [flag, choices]);
  });
  found.set(path.join(" "), new Map(flags));
  for (const [name] of entries("Commands").map((entry) => entry.split(" ")))
    if (name !== "help") await slipwayCommands([...path, name], found);
  return found;
}

/** The words after `slipway` in each call. `up|down` gives one call for each. */
export function shownCommands(page: string): string[][] {
  const scripts = blocksOf(page).filter(({ language }) => language === "sh" || language === "console");
  const lines = [
    ...spansOf(page).map((span) => span.replace(/\s+/g, " ")),
    ...scripts.map(({ code }) => code.replaceAll("\\\n", " ")),
  ];
  return lines.flatMap((line) =>
    [...line.matchAll(CALL)].flatMap(([, named, byPath]) => {
      const [call] = (named ?? byPath).split(/ [#|>&]|[)`;]/);
      const words = call
        .replace(/[[\]]/g, "")
        .replace(/(--[\w-]+)=/g, "$1 ")
        .trim()
        .split(/ +/);
      return words.reduce(
        (calls, word) => calls.flatMap((start) => word.split(/\\?\|/).map((one) => [...start, one])),
        [[]],
      );
    }),
  );
}

export function faultsOfCommand(commands, words: string[]): string[] {
  const isGroup = (name) => name === "" || [...commands.keys()].some((other) => other.startsWith(`${name} `));
  let name = "";
  for (const word of words) {
    // A flag, or a placeholder such as COMMAND.
    if (!isGroup(name) || !/^[a-z]/.test(word)) break;
    name = `${name} ${word}`.trim();
    if (!commands.has(name)) return [`slipway ${name}`];
  }
  const flags = commands.get(name);
  return words.flatMap((word, index) => {
    if (!/^--?[a-z]/.test(word)) return [];
    if (!flags.has(word)) return [`slipway ${name} ${word}`];
    const [choices, value = ""] = [flags.get(word), words[index + 1]];
    return choices && /^[a-z]/.test(value) && !choices.includes(value) ? [`slipway ${name} ${word} ${value}`] : [];
  });
}

/** The flags that stand alone in a page, and that no command takes. */
export function faultsOfFlags(commands, page: string): string[] {
  const alone = spansOf(page).flatMap((span) => /^--[\w-]+/.exec(span) ?? []);
  return alone.filter((flag) => ![...commands.values()].some((flags) => flags.has(flag)));
}
