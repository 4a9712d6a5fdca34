// `npm run test:cloud`: creates, checks and destroys a small stack in a real account. No other command runs it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { copyFileSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "yaml";
import { cloudOf, USAGE, UsageError } from "./clouds";

const ROOT = join(__dirname, "..", "..");
const UP = ["up", "--yes", "--skip-preview"];
const DESTROY = ["destroy", "--yes", "--skip-preview"];

/** A project in a new folder, which also holds its state. */
function newProject(cloud) {
  const folder = mkdtempSync(join(tmpdir(), "slipway-cloud-"));
  const secret = `slipway-test-${randomBytes(6).toString("hex")}`;
  const files = {
    "Pulumi.yaml": stringify({ name: "cloud-test", runtime: { name: "nodejs", options: { typescript: false } } }),
    "package.json": "{}",
    "index.js": `module.exports = require(${JSON.stringify(join(ROOT, "dist/stacks/program.js"))});`,
    passphrase: randomBytes(24).toString("hex"),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  const settings = {
    PULUMI_BACKEND_URL: `file://${folder}`,
    PULUMI_CONFIG_PASSPHRASE_FILE: join(folder, "passphrase"),
  };
  const env = { ...process.env, PULUMI_CONFIG_PASSPHRASE: undefined, ...settings };

  const run = (program, args, output = "pipe") => {
    const { status, stdout } = spawnSync(program, args, { cwd: folder, env, stdio: ["ignore", output, "inherit"] });
    if (status !== 0) throw new Error(`\`${program} ${args.join(" ")}\` failed`);
    return String(stdout);
  };
  const pulumi = (stack, args, output = "inherit") =>
    run("pulumi", [...args, "--stack", stack, "--non-interactive"], output);
  const stacks = [];
  const addStack = (stack) => {
    copyFileSync(join(__dirname, `${cloud.name}-${stack}.yaml`), join(folder, `${stack}.yaml`));
    const config = { ...cloud.config, "slipway:include": `${stack}.yaml`, "slipway:vars": { ...cloud.vars, secret } };
    writeFileSync(join(folder, `Pulumi.${stack}.yaml`), stringify({ config }));
    run("pulumi", ["stack", "init", stack, "--non-interactive"]);
    stacks.unshift(stack);
  };
  return { folder, secret, settings, stacks, run, pulumi, addStack };
}

function exercise(cloud, { secret, run, pulumi, addStack }) {
  const outputs = (stack) => JSON.parse(pulumi(stack, ["stack", "output", "--json", "--show-secrets"], "pipe"));
  addStack("write");
  pulumi("write", UP);
  pulumi("write", [...UP, "--expect-no-changes"]);
  const { bucket, password } = outputs("write");

  console.log("\nThe next destroy must be refused, as the bucket is protected.");
  assert.throws(() => pulumi("write", DESTROY), /failed/, "a protected stack was destroyed");
  const stored = cloud.check(run, bucket, secret);
  assert.ok(JSON.parse(stored).password === password, "the store holds another password");

  addStack("read");
  pulumi("read", UP);
  assert.ok(outputs("read").password === password, "another password was read back");
  for (const stack of ["write", "read"])
    assert.ok(!pulumi(stack, ["stack", "export"], "pipe").includes(password), "the state holds the password in clear");

  pulumi("write", ["config", "set", "--path", "slipway:vars.protect", "false"]);
  pulumi("write", UP);
}

function cleanUp({ folder, settings, stacks, pulumi }, passed: boolean) {
  try {
    for (const stack of stacks) {
      if (!passed) pulumi(stack, ["state", "unprotect", "--all", "--yes"]);
      pulumi(stack, DESTROY);
    }
  } catch (error) {
    const variables = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
    console.error(`Resources may be left. In ${folder}, run:\n  ${variables.join(" ")} pulumi destroy --stack write`);
    throw error;
  }
  rmSync(folder, { recursive: true });
}

function main() {
  const cloud = cloudOf(process.argv.slice(2));
  for (const program of ["pulumi", cloud.tool]) {
    if (spawnSync(program, ["--version"], { stdio: "ignore" }).error) throw new UsageError(`${program} is missing`);
  }
  // Ctrl-C stops Pulumi, and this process stays to clean up.
  process.on("SIGINT", () => {});
  const project = newProject(cloud);
  let passed = false;
  try {
    exercise(cloud, project);
    passed = true;
  } catch (error) {
    console.error(`error: ${error.message}`);
    process.exitCode = 1;
  }
  cleanUp(project, passed);
  console.log(`The cloud test ${passed ? "passed" : "failed"}, and all that it made is destroyed.`);
}

try {
  main();
} catch (error) {
  console.error(`error: ${error.message}${error instanceof UsageError ? `\n\n${USAGE}` : ""}`);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
