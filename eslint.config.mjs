import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

const mayNotImport = (...folders) => ({
  "no-restricted-imports": [
    "error",
    {
      patterns: [
        { group: folders.map((folder) => `**/${folder}/**`), message: "Imports run cli > stacks > components." },
      ],
    },
  ],
});

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  {
    files: ["{components,stacks,cli,examples}/**/*.ts"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  {
    files: ["components/**"],
    rules: {
      ...mayNotImport("stacks", "cli"),
      "no-restricted-properties": [
        "error",
        { object: "process", property: "env" },
        { object: "pulumi", property: "Config" },
      ],
    },
  },
  { files: ["stacks/**"], rules: mayNotImport("cli") },
  {
    files: ["**/*.cjs"],
    languageOptions: {
      globals: { __dirname: "readonly", console: "readonly", process: "readonly" },
      sourceType: "commonjs",
    },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
);
