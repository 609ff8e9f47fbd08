// The tarball that `npm pack` makes, used from a project of its own on a machine with no OpenCL driver.
import { execSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { temporaryFolder } from "../support/files.js";
import { codeBlocks, projectFolder, withoutDriver } from "../support/project.js";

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

beforeAll(() => {
  // Without scripts, since a build would take dist/ from under the other tests.
  const packed = execSync(`npm pack --ignore-scripts --silent --pack-destination "${file(".")}"`, { encoding: "utf8" });
  mkdirSync(file("node_modules/clarray"));
  execSync(`tar -xzf ${packed.trim()} -C node_modules/clarray --strip-components 1`, { cwd: file(".") });
});

test("the README's example runs as an ES module", () => expectExample(file("example.mjs", example)));

test.runIf(process.features.require_module)("it runs through require", () => {
  expectExample(file("example.cjs", inFunction('const cl = require("clarray");\nrequire("clarray/mpi").world();')));
});

test.each(["esm", "cjs"])("it runs from a minified %s bundle, with no node_modules", (format) => {
  const entry = file(`${format}.mjs`, inFunction('import * as cl from "clarray";'));
  const outfile = elsewhere(format === "esm" ? "bundle.mjs" : "bundle.cjs");
  const { warnings } = buildSync({
    entryPoints: [entry],
    outfile,
    format,
    bundle: true,
    minify: true,
    platform: "node",
  });
  expect(warnings).toEqual([]);
  expectExample(outfile);
});

test("`clarray image` filters a picture", () => {
  file("in.pgm", Buffer.concat([Buffer.from("P5 4 2 255\n"), Buffer.alloc(8, 100)]));
  node(file(`node_modules/clarray/${bin.clarray}`), "image", "in.pgm");
  expect([...readFileSync(file("in.pgm_out.ppm")).subarray(-7)]).toEqual([10, ...Array(6).fill(100)]);
});

test("importing it loads none of its dependencies", () => {
  const script =
    'import "clarray"; import { createRequire } from "node:module"; console.log(Object.keys(createRequire(import.meta.url).cache).filter((path) => !path.endsWith(".cjs") || /koffi|sharp|acorn/.test(path)));';
  expect(node(file("import.mjs", script))).toBe("[]\n");
});
