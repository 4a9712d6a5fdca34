// What a TypeScript user meets: the built declarations, through the compiler that their editor runs.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import ts from "typescript";
import { z } from "zod";
import { typeText } from "../../scripts/reference/type-text";
import { run } from "../support/cluster";

const ROOT = join(__dirname, "..", "..");
const fixture = (name) => join(ROOT, "test/fixtures/types", `${name}.ts`);
const FILES = ["accepted", "refused", "released", "hover"].map(fixture);

describe("the package's types", () => {
  let service: ts.LanguageService;
  before(() => {
    const options = {
      target: ts.ScriptTarget.ES2023,
      module: ts.ModuleKind.Node20,
      strict: true,
      exactOptionalPropertyTypes: true,
      skipLibCheck: true,
      types: ["node"],
    };
    service = ts.createLanguageService({
      ...ts.sys,
      useCaseSensitiveFileNames: () => true,
      getCurrentDirectory: () => ROOT,
      getCompilationSettings: () => options,
      getScriptFileNames: () => FILES,
      getScriptVersion: () => "1",
      getScriptSnapshot: (file) => ts.ScriptSnapshot.fromString(ts.sys.readFile(file) ?? ""),
      getDefaultLibFileName: ts.getDefaultLibFilePath,
    });
  });
  after(() => service.dispose());

  const errorsIn = (name) =>
    service.getSemanticDiagnostics(fixture(name)).map(({ file, start, messageText }) => ({
      line: file.getLineAndCharacterOfPosition(start).line,
      message: ts.flattenDiagnosticMessageText(messageText, "\n"),
    }));

  it("accept typed outputs, providers and types of your own", () => assert.deepEqual(errorsIn("accepted"), []));

  it("accept what the first release did, and all that the schemas take", () =>
    assert.deepEqual(errorsIn("released"), []));

  it("refuse misspelt operators, settings and keys, and name what was meant", () => {
    const expected = readFileSync(fixture("refused"), "utf8")
      .split("\n")
      .flatMap((text, line) => (text.includes("// error: ") ? { line, part: text.split("// error: ")[1] } : []));
    const errors = errorsIn("refused");
    assert.deepEqual(
      errors.map(({ line }) => line),
      expected.map(({ line }) => line),
    );
    expected.forEach(({ part }, index) => assert.ok(errors[index].message.includes(part), errors[index].message));
  });

  it("show a description and the default on hover", () => {
    const text = readFileSync(fixture("hover"), "utf8");
    const hover = (key) => {
      const { documentation, tags = [] } = service.getQuickInfoAtPosition(
        fixture("hover"),
        text.indexOf(` ${key}:`) + 1,
      );
      return [documentation, ...tags.map((tag) => tag.text)].map(ts.displayPartsToString);
    };
    assert.deepEqual(hover("managed"), [
      "false: the operator leaves the topic alone, even when it is removed.",
      "true",
    ]);
    assert.deepEqual(hover("length"), ["How many characters. Changing it makes a new value.", "32"]);
    assert.match(hover("topics")[0], /^Topics by their name in Kafka/);
    assert.match(hover("watchNamespaces")[0], /^Namespaces to serve/);
    assert.match(hover("podSubdomains")[0], /^Reach runners through a Service/);
    assert.match(hover("sensitive")[0], /^true keeps it to Secrets/);
  });

  it("describe every argument, however deep", () => {
    const program = service.getProgram();
    const checker = program.getTypeChecker();
    const exportsOf = (file) =>
      checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(join(ROOT, "dist", file))));
    const roots = [...exportsOf("components/index.d.ts"), ...exportsOf("stacks/automation/types.d.ts")].filter(
      ({ name }) => /Args$|^DeployOptions$/.test(name) && name !== "WorkloadArgs",
    );
    const [described, bare, seen] = [new Set(), [], new Set()];
    const isOurs = (node) => node.getSourceFile().fileName.startsWith(join(ROOT, "dist"));
    const walk = (type: ts.Type, path: string) => {
      if (seen.has(type) || type.isClass()) return;
      seen.add(type);
      if (type.isUnion()) return type.types.forEach((one) => walk(one, path));
      // A type that a fixture merges in is described by its author.
      if (type.getProperties().some(({ declarations }) => FILES.includes(declarations?.[0].getSourceFile().fileName)))
        return;
      for (const { type: item } of checker.getIndexInfosOfType(type)) walk(item, `${path}[]`);
      for (const key of type.getProperties().filter(({ declarations }) => declarations?.some(isOurs))) {
        if (key.getDocumentationComment(checker).length === 0) bare.push(`${path}.${key.name}`);
        else described.add(key.declarations[0]);
        walk(checker.getTypeOfSymbol(key), `${path}.${key.name}`);
      }
    };
    for (const root of roots) walk(checker.getDeclaredTypeOfSymbol(root), root.name);
    assert.deepEqual(bare, []);
    assert.ok(described.size > 600, `only ${described.size} arguments were found`);
  });
});

describe("the generated types", () => {
  it("are those that the schemas give now", async () => {
    // In a process of its own, where no other suite has registered a type.
    const script = `require("./scripts/reference/args").argsFiles().then((files) => console.log(JSON.stringify(files)))`;
    const { stdout, output, code } = await run(process.execPath, ["--require", "tsx/cjs", "-e", script], { cwd: ROOT });
    assert.equal(code, 0, output);
    const files = JSON.parse(stdout);
    const written = ["library/generated/*", "workloads/*/args.ts", "pulumi/workload-config.ts"];
    assert.deepEqual(
      globSync(
        written.map((glob) => `components/${glob}`),
        { cwd: ROOT },
      ).sort(),
      Object.keys(files).sort(),
    );
    for (const [path, text] of Object.entries(files))
      assert.ok(readFileSync(join(ROOT, path), "utf8") === text, `${path} is stale; run \`npm run reference\``);
  });

  it("cannot be written for a key without a description, or for an unknown kind of schema", () => {
    const nested = (key) => () => typeText(z.object({ a: z.array(z.object({ b: key })).describe("A.") }), "x");
    assert.throws(nested(z.string()), /x\.a\[\]\.b has no description/);
    assert.throws(nested(z.date().describe("B.")), /x\.a\[\]\.b is a zod date/);
  });

  it("keep a description from ending its comment", () => {
    const text = typeText(z.object({ a: z.string().describe("Such as `**/x`.") }), "x");
    assert.equal(text.match(/\*\//g).length, 1);
  });
});
