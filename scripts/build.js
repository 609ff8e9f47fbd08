// Builds dist/:
//   esm/    one ES module for each source file, from which a bundler takes what a program uses. See gpu-chunk.js too
//   *.cjs   Node's one implementation, bundled, since Node loads one file much faster than hundreds. See lazy.js too
//   *.js    ES modules that wrap it, so that `import` and `require` share their state
//   browser.js  one ES module with everything, for a page that has no bundler
//   types/  the declarations of all three
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, posix, resolve } from "node:path";
import { build, buildSync, transformSync } from "esbuild";
import { withDeclarations } from "./declarations.js";
import { withConstants, withPlainExports } from "./fast-bundle.js";
import { splitGpuChunk } from "./gpu-chunk.js";
import { lazyEntries, lazyGetters, lazyPlugin, withLazyParts } from "./lazy.js";
import { declareMethods } from "./methods.js";

const LIBRARIES = ["index", "mpi/index"];
const COMMAND = "cli/main";
const TARGET = { platform: "node", target: "node20", logLevel: "warning" };

/** Parsing is most of an import's time. With no format given, top-level names stay, for stack traces. */
const COMPACT = { minifyWhitespace: true, minifyIdentifiers: true, lineLimit: 160 };

function write(path, text, options) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, options);
}

function buildModules() {
  const sources = readdirSync("src", { recursive: true }).filter((name) => /(?<!\.d)\.ts$/.test(name));
  buildSync({ ...TARGET, entryPoints: sources.map((name) => `src/${name}`), outdir: "dist/esm", format: "esm" });
}

/** esbuild shares code between entry points only in ES modules, so they are converted afterwards. */
async function buildCommonJs() {
  const { outputFiles, metafile } = await build({
    ...TARGET,
    entryPoints: [
      ...[...LIBRARIES, COMMAND].map((entry) => ({ in: `dist/esm/${entry}.js`, out: entry })),
      ...lazyEntries,
    ],
    plugins: [lazyPlugin],
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    format: "esm",
    bundle: true,
    splitting: true,
    packages: "external",
    alias: { acorn: "./dist/esm/host/node/lazy-acorn.js" },
    ignoreAnnotations: true,
    define: { "import.meta.url": "undefined" },
    metafile: true,
    write: false,
  });
  for (const { path, text } of outputFiles) {
    const converted = transformSync(text, { ...TARGET, format: "cjs", banner: '"use strict";' });
    const code = withLazyParts(converted.code, dirname(path) === resolve("dist") ? "." : "..");
    // An entry point has dead code from which Node learns its exports, and compacting would drop that.
    const isEntry = !/^(chunk|part)/.test(basename(path));
    write(path, isEntry ? code : transformSync(withConstants(withPlainExports(code)), { ...TARGET, ...COMPACT }).code);
  }
  write("dist/lazy.cjs", lazyGetters(metafile.outputs));
  return metafile.outputs;
}

function buildForPages() {
  const entry = { entryPoints: ["dist/esm/index.js"], outfile: "dist/browser.js" };
  buildSync({
    ...entry,
    ...COMPACT,
    minifySyntax: true,
    bundle: true,
    format: "esm",
    platform: "browser",
    target: "es2023",
  });
}

/** Importing CommonJS would make Node start its scanner of exports, which takes 10 ms. */
const REQUIRE = 'import { createRequire } from "node:module";\nconst require = createRequire(import.meta.url);\n';

function writeWrappers(outputs) {
  for (const entry of LIBRARIES) {
    // The prefix is for reserved words, such as `var`.
    const { exports } = outputs[`dist/${entry}.cjs`];
    const names = [...exports, "default"];
    const taken = `const { ${names.map((name) => `${name}: _${name}`)} } = require("./${basename(entry)}.cjs");`;
    write(`dist/${entry}.js`, `${REQUIRE}${taken}\nexport { ${names.map((name) => `_${name} as ${name}`)} };\n`);
    // The default export is the module itself.
    appendFileSync(`dist/${entry}.cjs`, "module.exports.default = module.exports;\n");
    appendFileSync(`dist/esm/${entry}.js`, `export * as default from "./${basename(entry)}.js";\n`);
  }
  write(`dist/${COMMAND}.js`, `#!/usr/bin/env node\n${REQUIRE}require("./${basename(COMMAND)}.cjs");\n`, {
    mode: 0o755,
  });
}

/** What the declarations need, whatever the user's `lib` and `target`. */
const LIBS = ["es2022", "esnext.disposable"].map((lib) => `/// <reference lib="${lib}" />\n`).join("");

/** Typed arrays take a type argument only from TypeScript 5.7. These spellings mean the same there, and work before it. */
const forOldCompilers = (text) =>
  text
    .replaceAll(/(Array|View)<ArrayBufferLike>/g, "$1")
    .replaceAll(/(\w+Array)<ArrayBuffer>/g, 'ReturnType<$1["slice"]>');

function buildDeclarations() {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--emitDeclarationOnly"], { stdio: "inherit" });
  // Both kinds of module can import CommonJS declarations, and so they see the same classes.
  write("dist/types/package.json", '{ "type": "commonjs" }\n');
  for (const entry of LIBRARIES) {
    const path = `./${posix.relative(dirname(entry), `types/${entry}.js`)}`;
    const text = `${LIBS}export * from "${path}";\nexport * as default from "${path}";\n`;
    for (const extension of ["d.ts", "d.cts"]) write(`dist/${entry}.${extension}`, text);
  }
  // Only the declarations that the entry points reach are published.
  const reached = withDeclarations(({ files }) => new Set(files));
  for (const name of readdirSync("dist/types", { recursive: true })) {
    const path = resolve("dist/types", name);
    if (reached.has(path)) write(path, forOldCompilers(readFileSync(path, "utf8")));
    else if (name.endsWith(".d.ts")) rmSync(path);
  }
}

rmSync("dist", { recursive: true, force: true });
buildModules();
writeWrappers(await buildCommonJs());
buildForPages();
// The bundles above stay whole, so this comes after them.
await splitGpuChunk(write);
declareMethods((await import("../dist/index.js")).NDArray);
buildDeclarations();
