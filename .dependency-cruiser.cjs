// Holds the direction of imports. docs/architecture.md has the picture.

/** Each may import only from those below it. */
const LAYERS = [
  ["scripts", "^scripts/"],
  ["cli", "^cli/"],
  ["stacks", "^stacks/"],
  ["face", "^components/([^/]+\\.ts$|library/)"],
  ["catalog", "^components/(buckets|clouds|cluster|operators|secrets|workloads)/"],
  ["pulumi", "^components/pulumi/"],
  ["kube", "^components/kube/"],
  ["core", "^components/core/"],
];

const error = (name, from, to, more) => ({ name, severity: "error", from, to, ...more });

module.exports = {
  forbidden: [
    error("no-cycle-between-files", {}, { circular: true }),
    error("no-cycle-between-folders", {}, { circular: true }, { scope: "folder" }),
    ...LAYERS.slice(1).map(([name, path], index) =>
      error(`no-import-upward-from-${name}`, { path }, { path: LAYERS.slice(0, index + 1).map(([, above]) => above) }),
    ),
    error("no-folder-outside-the-layers", { path: "^components/", pathNot: LAYERS.map(([, path]) => path) }, {}),
    error(
      "no-pulumi-in-core-or-kube",
      { path: "^components/(core|kube)/" },
      { path: "node_modules/@pulumi/", dependencyTypesNot: ["type-only"] },
    ),
    error(
      "no-pulumi-internals-elsewhere",
      // The sandbox's stand-ins for Pulumi's own programs serve the provider protocol.
      { pathNot: "^(components/pulumi/internals|cli/sandbox/standalone)/" },
      { path: "node_modules/@pulumi/[^/]+/(?!(index|automation/index)\\.(d\\.ts|js)$)" },
    ),
    error(
      "no-files-or-network-in-core",
      { path: "^components/core/" },
      { dependencyTypes: ["core"], pathNot: "^(node:)?(crypto|path)$" },
    ),
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
