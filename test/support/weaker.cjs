// Collects the checks that lacked upstream's files, from every worker, for the reporter to list at the end.
const { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");

const REASONS = {
  crd: "The API server took unknown fields and wrong types, as these CRDs were our own",
  chart: "Versions and values were compared with our notes on these charts, not with the charts",
  digest: "Our equivalents of these were only checked to be unchanged since they last matched upstream",
  absent: "These did not run",
};

// Mocha's main process loads this first, and its workers inherit the variable.
if (!process.env.SLIPWAY_WEAKER_LOG) {
  const folder = mkdtempSync(join(tmpdir(), "slipway-weaker-"));
  process.env.SLIPWAY_WEAKER_LOG = join(folder, "log");
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
}
const log = process.env.SLIPWAY_WEAKER_LOG;

/** `reason` is a key of REASONS. */
exports.noteWeaker = (reason, what) => appendFileSync(log, `${reason} ${what}\n`);

/** The lines to print. None if every check was strict. */
exports.describeWeaker = () => {
  if (!existsSync(log)) return [];
  const notes = [...new Set(readFileSync(log, "utf8").split("\n"))].sort();
  const lines = Object.entries(REASONS).flatMap(([reason, sentence]) => {
    const items = notes.filter((note) => note.startsWith(`${reason} `)).map((note) => note.slice(reason.length + 1));
    return items.length > 0 ? [`  ${sentence}:`, ...items.map((item) => `    ${item}`)] : [];
  });
  return ["Some checks were weaker without upstream's files (see SLIPWAY_UPSTREAM in docs/testing.md).", ...lines, ""];
};
