// Kernels need no build plugin: they survive the real output of compilers, minifiers and coverage tools.
// @module-tag exhaustive
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { buildSync } from "esbuild";
import { createInstrumenter } from "istanbul-lib-instrument";
import { minify } from "terser";
import { expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { rows } from "../fixtures/kernels/rows.js";
import { embedded, onDevices, realDevices } from "../support/devices.js";
import { fixture, run, temporaryFolder } from "../support/files.js";

const RIGHT = {
  branches: [0, 0, 5, 7],
  helper: [1, 3, 5, 7],
  conditional: [-1, -1, 2, 3],
  half: [0, 0.5, 1, 1.5],
  floored: [0, -1, -1, -2],
  remainder: [0, -1, 1.5, Number.NaN],
  captured: [
    [0, 3, 6, 9],
    [0, 5, 10, 15],
  ],
  loop: [100000, 100001, 100002, 100003],
  kernel: [-1, 11, 19.25, 20.5],
};

const file = temporaryFolder();
const ENTRY = fixture("kernels/rows.ts");
const bundled = (options) =>
  buildSync({ entryPoints: [ENTRY], bundle: true, format: "cjs", write: false, ...options }).outputFiles[0].text;
const instrumented = (code) => createInstrumenter().instrumentSync(code, "rows.js");
const minified = async (code) => (await minify(code, { toplevel: true, compress: { passes: 3 } })).code;

/** Copies the modules, as a package of one type. */
function project(name, type) {
  mkdirSync(file(name));
  cpSync(fixture("kernels"), file(name), { recursive: true });
  file(`${name}/package.json`, JSON.stringify({ type }));
  return file(`${name}/rows.ts`);
}

/** Runs a module's rows in a process of its own, where no test runner rewrites it further. */
function expectRightIn(command, path) {
  const imports = [path, resolve("dist/index.js")].map((each) => `await import("${pathToFileURL(each)}")`);
  const script = `const { rows } = ${imports[0]}; console.log(util.inspect(rows(${imports[1]})));`;
  const { stdout, stderr } = run([...command, file("check.mjs", `import util from "node:util"; ${script}`)]);
  expect(stdout.trim(), stderr).toBe(inspect(RIGHT));
}

onDevices(realDevices, () => {
  test("Vitest", () => expect(rows(cl)).toEqual(RIGHT));

  test("a minifier's && and commas", () => {
    const fn = new Function("return i => { let s = 0, $ = 2; return i > 1 && (s = i * $, s++), s }")();
    expect(cl.map(fn, cl.array([0, 1, 2, 3])).toArray()).toEqual([0, 0, 5, 7]);
  });
});

onDevices([embedded], () => {
  test.each([
    ["esbuild, minified", () => bundled({ minify: true })],
    ["esbuild, minified, keeping names", () => bundled({ minify: true, keepNames: true })],
    ["terser", () => minified(bundled())],
    ["Istanbul", () => instrumented(bundled())],
    ["Istanbul, then terser", () => minified(instrumented(bundled()))],
  ])("%s", async (name, build) => {
    const built = createRequire(import.meta.url)(file(`${name}.cjs`, await build()));
    expect(built.rows(cl)).toEqual(RIGHT);
  });

  test("an outer variable that is not in uses is named", () => {
    const g = 3;
    expect(() => cl.map((i) => i * g, cl.array([1]))).toThrow(/`g` comes from outside.*uses: \(\) => \[g\]/);
  });
});

test.each(["module", "commonjs"])("tsc, to %s", (type) => {
  const entry = project(`tsc-${type}`, type);
  const options = ["--ignoreConfig", "--noCheck", "--module", "node16", "--target", "es2020"];
  expect(run([resolve("node_modules/.bin/tsc"), ...options, entry]).stdout).toBe("");
  const built = entry.replace(/ts$/, "js");
  expect(readFileSync(built, "utf8").includes("(0, helper_js_1.twice)")).toBe(type === "commonjs");
  expectRightIn([process.execPath], built);
});

test.each(["module", "commonjs"])("tsx, on a %s package", (type) => {
  expectRightIn([process.execPath, "--import", "tsx"], project(`tsx-${type}`, type));
});

test("a wrong argument to run is a compile-time error", () => {
  const options = [
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "--types",
    "node",
  ];
  const { stdout, status } = run([resolve("node_modules/.bin/tsc"), ...options, fixture("kernel-types.ts")]);
  expect([stdout, status]).toEqual(["", 0]);
});
