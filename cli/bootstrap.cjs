// Installs and compiles a fresh clone. It is plain JavaScript because it runs before anything is compiled.
const { spawnSync } = require("node:child_process");
const { existsSync, readdirSync, rmSync, statSync } = require("node:fs");
const { join } = require("node:path");

const root = join(__dirname, "..");
const changedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

// The compiler leaves the output of a source that is gone, where it would hide a folder of the same name.
for (const file of existsSync(join(root, "dist")) ? readdirSync(join(root, "dist"), { recursive: true }) : [])
  if (file.endsWith(".js") && !changedAt(file.replace(/js$/, "ts"))) rmSync(join(root, "dist", file));

const installed = changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json");
if (!installed) console.error("Installing npm packages and compiling (about a minute)...");
// `npm ci` compiles too, through the `prepare` script.
const args = installed ? ["run", "--silent", "build"] : ["ci", "--include=dev", "--no-audit", "--no-fund"];
process.exitCode = spawnSync("npm", args, { cwd: root, stdio: ["ignore", 2, 2] }).status ?? 1;
