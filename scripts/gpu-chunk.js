// Moves the code that only a GPU needs out of a bundled page's first load, into one chunk that `cl.init()` fetches.
// Under the `browser` condition, `#gpu/...` leads to stubs whose exports are variables that the chunk fills in.
//
// The chunk imports nothing, and is handed what it shares with the rest. A bundler may put shared modules into the page's
// own script, and importing that while it awaits `cl.init()` at its top level would never finish.
import { readdirSync, readFileSync } from "node:fs";
import { posix, relative, resolve, sep } from "node:path";
import { build } from "esbuild";

const ROOT = "dist/esm";

/** Exports that are used only once there is a GPU, and never while a module loads. Other exports stay where they are. */
const DEFERRED = {
  "backends/webgpu/backend": ["WebGpuBackend"],
  "backends/webgpu/canvas": ["Painter"],
  "backends/webgpu/describe": ["DRIVER_SIZES", "describeAdapter"],
  "backends/webgpu/driver": ["openDriver"],
  "routines/index/accumulate-gpu": ["addAtomically", "localSizeFor"],
  "routines/index/segments-gpu": ["planScannedSegments"],
  "routines/order/merge-sort": ["mergesFor", "planMergeSort"],
  "routines/order/radix-gpu": ["gpuRadix", "suitsGpuRadix"],
  "routines/order/select-gpu": ["countOnGpu"],
  "routines/products/gpu-tiles": ["gpuTiling"],
  "routines/scan/along-gpu": ["walkAlongOnGpu"],
  "routines/scan/team-scan": ["scanTeam"],
  "runtime/tape/gpu-interpreter": ["gpuInterpreter", "interpreterGroupSize"],
  "runtime/tape/stand-in": ["standInFor"],
  "schedule/choose/rows": ["groupSizeOver", "ownSharingOf", "sharingOf"],
  "schedule/emit/gpu": ["gpuForEach"],
  "schedule/emit/gpu-rows": ["gpuRows"],
};
const STUBBED = { ...DEFERRED, "backends/webgpu/load": ["loadGpuCode"] };

/** Modules without state, which arrays on a CPU don't need. The chunk has its own copies, or every page would load them. */
const COPIED = ["codegen/team", "ir/passes/divergence"];

const BUNDLE = { bundle: true, format: "esm", platform: "browser", target: "es2023", write: false, metafile: true };

const moduleAt = (path) => relative(ROOT, path).replaceAll(sep, "/").replace(/\.js$/, "");
const reexport = (names, from) => `export { ${names} } from "${from}";\n`;

/** A plugin that leaves out the modules which pass `test`, and imports them by their paths from gpu/. */
const leavingOut = (test) => ({
  name: "leave out",
  setup({ onResolve }) {
    onResolve({ filter: /^[.#]/ }, ({ path, resolveDir }) => {
      if (path.startsWith("#host/")) return { path, external: true };
      const module = moduleAt(resolve(resolveDir, path));
      return test(module) ? { path: `../${module}.js`, external: true } : undefined;
    });
  },
});

/** Gives the deferred exports, and all that is reached only through them, as one ES module. */
async function bundleDeferred() {
  const plugins = [leavingOut((module) => module in DEFERRED || COPIED.includes(module))];
  const rest = await build({ ...BUNDLE, entryPoints: [`${ROOT}/index.js`], plugins });
  const shared = new Set(Object.keys(rest.metafile.inputs).map(moduleAt));
  const contents = Object.entries(DEFERRED).map(([module, names]) => reexport(names, `./${module}.js`));
  const { outputFiles } = await build({
    ...BUNDLE,
    stdin: { contents: contents.join(""), resolveDir: resolve(ROOT) },
    plugins: [leavingOut((module) => shared.has(module))],
  });
  return outputFiles[0].text;
}

/** Turns an ES module into a function from its imports to its exports. Gives that, and a module that calls it. */
function chunkAndLoader(text) {
  const [imports, parameters] = [new Map(), []];
  const body = text.replaceAll(/^import \{([^}]*)\} from "(.+)";$/gm, (_, list, from) => {
    for (const [, name, local = name] of list.matchAll(/([\w$]+)(?: as ([\w$]+))?/g)) {
      const key = `${name} ${from}`;
      if (!imports.has(key)) imports.set(key, { name, from, alias: `_${imports.size}` });
      parameters.push(`${local} = ${imports.get(key).alias}`);
    }
    return "";
  });
  const [aliases, names] = [[...imports.values()].map(({ alias }) => alias), Object.values(DEFERRED).flat()];
  const returning = body.replace(/^export \{[^}]*\};$/m, (list) =>
    list.replace("export", "return").replaceAll(/(\S+) as (\w+)/g, "$2: $1"),
  );
  return {
    chunk: `export default (${aliases}) => {\nconst ${parameters};\n${returning}};\n`,
    loader: `${[...imports.values()].map(({ name, from, alias }) => `import { ${name} as ${alias} } from "${from}";\n`).join("")}
export let ${names};
let loading;
export const loadGpuCode = () =>
  (loading ??= import("./chunk.js").then((chunk) => void ({ ${names} } = chunk.default(${aliases}))));
`,
  };
}

export async function splitGpuChunk(write) {
  const { chunk, loader } = chunkAndLoader(await bundleDeferred());
  for (const file of readdirSync(ROOT, { recursive: true }).filter((name) => name.endsWith(".js"))) {
    const path = resolve(ROOT, file);
    const redirected = readFileSync(path, "utf8").replaceAll(/ from "(\..+)";$/gm, (all, from) => {
      const module = moduleAt(resolve(path, "..", from));
      return module in STUBBED ? ` from "#gpu/${module}";` : all;
    });
    write(path, redirected);
  }
  write(`${ROOT}/gpu/chunk.js`, chunk);
  write(`${ROOT}/gpu/loader.js`, loader);
  for (const [module, names] of Object.entries(STUBBED)) {
    const up = posix.relative(posix.dirname(module), ".");
    write(`${ROOT}/gpu/${module}.js`, `export * from "${up}/../${module}.js";\n${reexport(names, `${up}/loader.js`)}`);
  }
}
