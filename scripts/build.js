// Bundles src/ into dist/, since Node loads one file much faster than a hundred, and writes the declarations.
import { execSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { buildSync } from "esbuild";
import { ENTRIES, withDeclarations } from "./declarations.js";

rmSync("dist", { recursive: true, force: true });
buildSync({
  entryPoints: ["src/index.ts", "src/mpi/index.ts", "src/cli/main.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20",
  // Parsing is most of an import's time. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 160,
  logLevel: "warning",
});
execSync("npx tsc --emitDeclarationOnly", { stdio: "inherit" });

/**
 * An operation's comment is written once: on its function, or in the table that its method's type is mapped from.
 * Editors look in neither place for the other, so the declarations get a copy for each.
 */
function withComments(text, comments) {
  const commented = (name, line) => (comments.get(name) ? `/** ${comments.get(name)} */ ${line}` : line);
  const oneByOne = (_, names, table) =>
    names
      .match(/\w+/g)
      .map((name) => commented(name, `export declare const ${name}: ${table}["${name}"];`))
      .join("\n");
  const methods = (block) => block.replace(/(?<=(?<!\*\/)\n {8})(\w+)(?=[:(<])/g, commented);
  // A comment on `export * as` is not shown, but one on `export import` is.
  const namespace = "export import $1 = $1_;\nimport * as $1_ from $2";
  return text
    .replace(/^export \* as (\w+) from (.+)/gm, namespace)
    .replace(/^export declare const \{(.+)\}: (\w+);$/gm, oneByOne)
    .replace(/^declare module "[^"]+\/ndarray\.js".+?^\}/gms, methods);
}

withDeclarations(({ files, commentOf, membersOf, exportsOf }) => {
  const exported = exportsOf(ENTRIES.main);
  const methods = membersOf(exported.find(({ name }) => name === "NDArray").symbol);
  const comments = new Map(methods.map((method) => [method.name, commentOf(method)]));
  for (const { name, comment } of exported) if (comment) comments.set(name, comment);

  for (const name of readdirSync("dist", { recursive: true }).filter((each) => each.endsWith(".d.ts"))) {
    const file = resolve("dist", name);
    if (files.includes(file)) writeFileSync(file, withComments(readFileSync(file, "utf8"), comments));
    else rmSync(file);
  }
});
