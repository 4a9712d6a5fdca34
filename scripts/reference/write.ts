// `npm run reference`. The package leaves this folder out, and no command loads it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { argsFiles } from "./args";
import { referencePages } from "./pages";

for (const [name, text] of Object.entries(referencePages())) writeFileSync(join("docs", "reference", name), text);

void argsFiles().then((files) => {
  for (const [path, text] of Object.entries(files)) writeFileSync(path, text);
});
