// The tarball that `npm pack` makes, used from a project of its own on a machine with no OpenCL driver.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { temporaryFolder } from "../support/files.js";
import { codeBlocks, installTarball, projectFolder, typeErrors, withoutDriver } from "../support/project.js";

const { dependencies, bin } = JSON.parse(readFileSync("package.json", "utf8"));
const file = projectFolder(Object.fromEntries(Object.keys(dependencies).map((name) => [name, `node_modules/${name}`])));
const elsewhere = temporaryFolder();
const example = codeBlocks(readFileSync("README.md", "utf8"))[0].code;

/** The example for CommonJS, which has no `await` at the top. */
const inFunction = (header) => `${header}\n(async () => {${example.replace(/^import .+/, "")}})();`;

function node(...args) {
  const env = { ...process.env, ...withoutDriver(file) };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: file("."), env, encoding: "utf8" });
  expect(status, stderr).toBe(0);
  return stdout;
}

const expectExample = (script) =>
  expect(node(script)).toMatch(/^\[ 1000, 1000 \] 1\n0\.\d+ was computed on WebAssembly SIMD/);

beforeAll(() => installTarball(file(".")));

test("the README's example runs as an ES module", () => expectExample(file("example.mjs", example)));

test("it runs through require", () => {
  expectExample(file("example.cjs", inFunction('const cl = require("clarray");')));
});

test("require, import and clarray/mpi share one state", () => {
  const script = `
    import assert from "node:assert";
    import { createRequire } from "node:module";
    import { pathToFileURL } from "node:url";
    import * as imported from "clarray";
    import { world } from "clarray/mpi";
    const require = createRequire(import.meta.url);
    const resolved = await import(pathToFileURL(require.resolve("clarray")));
    assert.deepStrictEqual(Object.keys(require("clarray")).sort(), Object.keys(imported));
    for (const [name, value] of Object.entries(imported))
      assert(require("clarray")[name] === value && resolved[name] === value, name);
    for (const [name, value] of Object.entries(imported)) if (/^[A-Z]/.test(name)) assert.equal(value.name, name);
    assert(require("clarray/mpi").world() === world());
    console.log((await world().allreduce(imported.ones([2]))) instanceof imported.NDArray);`;
  expect(node(file("shared.mjs", script))).toBe("true\n");
});

test("ES modules and CommonJS have declarations of the same classes", () => {
  const required = `import cl = require("clarray");
    import mpi = require("clarray/mpi");
    export const sum = (): Promise<cl.NDArray<"float64">> => mpi.world().allreduce(cl.ones([2]).add(1));`;
  const imported = `import * as cl from "clarray";
    import { sum } from "./required.cjs";
    export const total: cl.NDArray<"float64"> = cl.sum(await sum());`;
  file("required.cts", required);
  expect(typeErrors(file("imported.mts", imported))).toBe("");
});

/** Gives the path of a minified bundle, far from any node_modules, and the folders of the package that are in it. */
function bundle(name, source, options = {}) {
  const outfile = elsewhere(options.format === "cjs" ? `${name}.cjs` : `${name}.mjs`);
  const { warnings, metafile } = buildSync({
    entryPoints: [file(`${name}.mjs`, source)],
    outfile,
    format: "esm",
    bundle: true,
    minify: true,
    platform: "node",
    metafile: true,
    ...options,
  });
  expect(warnings).toEqual([]);
  const kept = Object.entries(Object.values(metafile.outputs)[0].inputs).filter(([, input]) => input.bytesInOutput > 0);
  return { outfile, folders: new Set(kept.flatMap(([path]) => path.split("/").slice(0, -1))) };
}

test.each(["esm", "cjs"])("it runs from a minified %s bundle, with no node_modules", (format) => {
  expectExample(bundle(format, inFunction('import * as cl from "clarray";'), { format }).outfile);
});

const UNUSED = ["image", "linalg", "fft", "signal", "sparse", "random", "kernel", "lang", "acorn", "io", "mpi"];

test.each([
  [undefined, UNUSED],
  [
    ["module", "clarray-embedded"],
    [...UNUSED, "opencl"],
  ],
])("a bundle with the conditions %j leaves out what is unused, but no method", (conditions, unused) => {
  const source = `import * as cl from "clarray";
    console.log(cl.arange(9).mul(2).sum().item(), Object.getOwnPropertyNames(cl.NDArray.prototype).sort().join());`;
  const { outfile, folders } = bundle("arrays", source, { conditions });
  expect(folders).toContain("wasm");
  expect(unused.filter((folder) => folders.has(folder))).toEqual([]);
  expect(node(outfile)).toBe(node(file("arrays.mjs")));
});

/** For a page that uses arrays and reductions: the gzipped bytes that it loads at first, and those that it may fetch later. */
function pageBytes(prelude, splitting) {
  const source = `import * as cl from "clarray"; ${prelude} console.log(cl.arange(9).mul(2).sum().item());`;
  const options = { bundle: true, minify: true, format: "esm", outdir: "out", write: false, metafile: true } as const;
  const { outputFiles, metafile } = buildSync({ ...options, entryPoints: [file("page.js", source)], splitting });
  const later = Object.values(metafile.outputs).flatMap(({ imports }) =>
    imports.flatMap(({ kind, path }) => (kind === "dynamic-import" ? resolve(path) : [])),
  );
  const bytes = { first: 0, later: 0 };
  for (const { path, contents } of outputFiles)
    bytes[later.includes(path) ? "later" : "first"] += gzipSync(contents).length;
  return bytes;
}

test("a page loads under 150 KB gzipped, and then the code for a GPU only if it calls init", () => {
  const { first, later } = pageBytes("await cl.init();", true);
  expect(first).toBeLessThan(150_000);
  expect(later).toBeGreaterThan(0);
  expect(later).toBeLessThan(35_000);
  expect(pageBytes("", false).first).toBeLessThan(150_000);
});

test("importing it loads no namespace, and using one loads that", () => {
  const source = `const cl = require("clarray");
    const parts = () => Object.keys(require.cache).flatMap((path) => path.match(/part-(.+)\\.cjs/)?.[1] ?? []).join();
    console.log(JSON.stringify([parts(), typeof cl.fft.rfft, parts()]));`;
  expect(JSON.parse(node(file("lazy.cjs", source)))).toEqual(["", "function", "fft-api"]);
});

test("a bundle that both requires and imports it has it once", () => {
  file("required.cjs", 'module.exports = require("clarray").NDArray;');
  const source = 'import { NDArray } from "clarray"; import same from "./required.cjs"; console.log(same === NDArray);';
  expect(node(bundle("both", source).outfile)).toBe("true\n");
});

test("`clarray image` filters a picture", () => {
  file("in.pgm", Buffer.concat([Buffer.from("P5 4 2 255\n"), Buffer.alloc(8, 100)]));
  node(file(`node_modules/clarray/${bin.clarray}`), "image", "in.pgm");
  expect([...readFileSync(file("in.pgm_out.ppm")).subarray(-7)]).toEqual([10, ...Array(6).fill(100)]);
});

test("it holds all that its manual links to, and its examples run from there", () => {
  const docs = file("node_modules/clarray/docs");
  for (const page of ["../README.md", ...readdirSync(docs)].map((name) => join(docs, name))) {
    for (const [, path] of readFileSync(page, "utf8").matchAll(/\]\((?!https?:)([\w./-]+\.\w+)[)#]/g))
      expect.soft(existsSync(join(dirname(page), path)), path).toBe(true);
  }
  expect(node("node_modules/clarray/examples/least-squares.js")).not.toBe("");
});

test("the default export is the whole library, in Node and in a bundle", () => {
  const source = 'import cl, { NDArray } from "clarray"; console.log(cl.linalg.norm(cl.ones([4])) instanceof NDArray);';
  expect([node(bundle("default", source).outfile), node(file("default.mjs"))]).toEqual(["true\n", "true\n"]);
});

test("importing it loads none of its dependencies", () => {
  const script =
    'import "clarray"; import { createRequire } from "node:module"; console.log(Object.keys(createRequire(import.meta.url).cache).filter((path) => !path.endsWith(".cjs") || /koffi|sharp|acorn/.test(path)));';
  expect(node(file("import.mjs", script))).toBe("[]\n");
});
