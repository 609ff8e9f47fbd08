// The packed tarball under other people's tools. `npm ci` in toolchains/ installs them, and OTHER_NODES lists more Nodes.
// @module-tag exhaustive
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { transformSync } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import * as cl from "../../src/index.js";
import { available } from "../support/common.js";
import { fixture, temporaryFolder } from "../support/files.js";
import { installTarball } from "../support/project.js";

const tool = (path) => resolve("test/package/toolchains/node_modules", path);
const file = temporaryFolder();
const node = process.execPath;

const COMPUTED = {
  kernel: [1234576, 1234592, 1234608, 1234594],
  map: [-3.5, -0.5, 2.5, 5.5],
  total: 3 * 2 ** 22,
  grad: [0, 2, 4, 6],
};
const RIGHT = {
  embedded: COMPUTED,
  best: COMPUTED,
  device: cl.devices()[0].id,
  picture: [
    [7, 7, 7],
    [7, 7, 7],
  ],
  files: [[0, 1], 1],
  errors: [true, "FormatError"],
  loop: [1500, true],
  server: [1e6, true],
  warnings: [],
};

/** Runs a command in a folder of the project, and gives all that it printed. */
function run(folder, command, ...args) {
  const quiet = { NEXT_TELEMETRY_DISABLED: "1", DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };
  const own = { TMPDIR: file("tmp"), DENO_DIR: file("tmp/deno"), CLARRAY_DEVICE: "", NODE_ENV: undefined };
  const env = { ...process.env, ...quiet, ...own, NODE_PATH: undefined };
  const { status, stdout, stderr } = spawnSync(command, args, {
    cwd: file(folder),
    env,
    encoding: "utf8",
    timeout: 240_000,
  });
  expect(status, stdout + stderr).toBe(0);
  return stdout + stderr;
}

const reportIn = (output) => JSON.parse(output.match(/report (\{.+\})/)[1]);
const expectRight = (output) => expect(reportIn(output)).toEqual(RIGHT);

beforeAll(() => {
  mkdirSync(file("tmp"));
  cpSync(fixture("product"), file("app"), { recursive: true });
  file("app/package.json", JSON.stringify({ type: "module", dependencies: { clarray: "*" } }));
  installTarball(file("app"));
  // As with pnpm, only clarray sees its dependencies.
  mkdirSync(file("app/node_modules/clarray/node_modules"));
  for (const name of Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies))
    symlinkSync(resolve("node_modules", name), file(`app/node_modules/clarray/node_modules/${name}`));
  mkdirSync(file("app/required"));
  file("app/required/package.json", "{}");
  for (const name of ["constants.js", "checks.js", "main.js"])
    file(`app/required/${name}`, transformSync(readFileSync(file(`app/${name}`), "utf8"), { format: "cjs" }).code);
});

const otherNodes = process.env.OTHER_NODES?.split(delimiter).filter(Boolean) ?? [];
available("other Nodes", otherNodes.length > 0);

test.each([node, ...otherNodes])("require and import work in %s, with one state", (command) => {
  const script = `import { createRequire } from "node:module";
    import cl, { NDArray } from "clarray";
    const require = createRequire(import.meta.url);
    cl.setDefaultDevice("sequential");
    const required = require("clarray");
    console.log(required.defaultDevice().id, required.NDArray === NDArray, required.default === cl);`;
  expect(run("app", command, file("app/state.js", script))).toBe("sequential true true\n");
  expectRight(run("app", command, "required/main.js"));
});

describe.runIf(available("toolchains", existsSync(tool(""))))("toolchains", () => {
  beforeAll(() => {
    for (const name of ["next", "react", "react-dom"]) symlinkSync(tool(name), file(`app/node_modules/${name}`));
  });

  test("Jest as it comes, with coverage, in two files of one process", () => {
    const source = `test("clarray", async () => {
      process.stdout.write(await require("./checks.js").report() + "\\n");
      expect(require("clarray").arange(2).toArray()).toStrictEqual([0, 1]);
    }, 200_000);`;
    for (const name of ["a", "b"]) file(`app/required/${name}.test.js`, source);
    const output = run("app/required", node, tool("jest/bin/jest.js"), "--runInBand", "--coverage");
    expect(output).not.toMatch(/Warning|did not exit/);
    expect(output.match(/report \{.+/g).map(reportIn)).toEqual([RIGHT, RIGHT]);
  });

  test.each([
    ["node10", "commonjs", "ts"],
    ["node16", "node16", "cts"],
    ["nodenext", "nodenext", "mts"],
    ["bundler", "esnext", "ts"],
  ])("TypeScript 5.4, with moduleResolution %s", (moduleResolution, module, extension) => {
    const source = `import cl from "clarray";
      import * as all from "clarray";
      import { world } from "clarray/mpi";
      export const rank = (): number => world().rank;
      const x: cl.NDArray<"float32"> = all.arange(3, { dtype: "float32" });
      const twice = cl.kernel((t, out: Float32Array) => { out[t.x] *= 2; });
      // @ts-expect-error: the types are there
      export const wrong: all.NDArray<"int32"> = x;
      twice.run(3, x).then(() => console.log(x.add(1).sum().item()));`;
    const folder = `app/${moduleResolution}`;
    mkdirSync(file(folder));
    file(`${folder}/package.json`, JSON.stringify({ type: module === "esnext" ? "module" : "commonjs" }));
    file(`${folder}/main.${extension}`, source);
    // No Node types, and no later library than the target's: the declarations must bring what they need.
    const compilerOptions = {
      strict: true,
      skipLibCheck: false,
      target: "es2020",
      types: [],
      module,
      moduleResolution,
    };
    file(`${folder}/tsconfig.json`, JSON.stringify({ compilerOptions }));
    run(folder, node, tool("typescript/bin/tsc"));
    expect(run(folder, node, `main.${extension.replace("t", "j")}`)).toBe("9\n");
  });

  test("webpack in production mode, deployed elsewhere, and then without its native dependencies", () => {
    const script = `require(${JSON.stringify(tool("webpack"))})(
      { mode: "production", target: "node", entry: "./main.js", output: { filename: "main.cjs" } },
      (error, stats) => console.log(error ?? stats.toString("errors-warnings")));`;
    expect(run("app", node, file("app/webpack.cjs", script)).trim()).toBe("webpack compiled successfully");
    renameSync(file("app/dist"), file("deployed"));
    renameSync(file("app/node_modules"), file("deployed/node_modules"));
    try {
      expectRight(run("deployed", node, "main.cjs"));
    } finally {
      renameSync(file("deployed/node_modules"), file("app/node_modules"));
    }
    renameSync(file("app"), file("hidden"));
    try {
      expect(reportIn(run("deployed", node, "main.cjs"))).toEqual({
        ...RIGHT,
        device: "embedded",
        picture: expect.stringContaining("npm install sharp"),
        warnings: ["CLARRAY_NO_ADDON"],
      });
    } finally {
      renameSync(file("hidden"), file("app"));
    }
  });

  test.each([
    ["left outside", "{}"],
    ["bundled and minified", "{ ssr: { noExternal: true }, build: { minify: true } }"],
  ])("Vite's server build, with clarray %s", (_, config) => {
    file("app/vite.config.js", `export default ${config};`);
    run("app", node, tool("vite/bin/vite.js"), "build", "--ssr", "main.js", "--outDir", "vite");
    expectRight(run("app", node, "vite/main.js"));
  });

  test.each(["--turbopack", "--webpack"])("Next with %s, in a route that it renders as it builds", (bundler) => {
    mkdirSync(file("app/app/report"), { recursive: true });
    const route = `import { report } from "../../checks.js";
      export const dynamic = "force-static";
      export const GET = async () => new Response(await report());`;
    file("app/app/report/route.js", route);
    // Only because the links to Next lead out of the project.
    file("app/next.config.js", 'export default { turbopack: { root: "/" } };');
    expect(run("app", node, tool("next/dist/bin/next"), "build", bundler)).not.toMatch(/warning/i);
    expectRight(readFileSync(file("app/.next/server/app/report.body"), "utf8"));
  });

  test("Deno", () => expectRight(run("app", tool(".bin/deno"), "run", "--allow-all", "main.js")));

  test("Bun", () => expectRight(run("app", tool(".bin/bun"), "--no-install", "main.js")));

  test("Bun's bundler", () => {
    run("app", tool(".bin/bun"), "build", "--target=bun", "--minify", "--outdir=bun", "main.js");
    expectRight(run("app", tool(".bin/bun"), "--no-install", "bun/main.js"));
  });
});
