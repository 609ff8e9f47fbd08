// Keeps parts of the library out of Node's first load, since parsing is most of an import's time. Each part becomes a file of
// its own, behind an object with a getter for each of its exports. CommonJS looks an import up only where it is used.
import { resolve } from "node:path";

const NAMESPACES = ["fft", "image", "linalg", "nn", "optim", "signal", "sparse", "special"];

/** Modules of dist/esm. None may be used while the main file loads. */
// biome-ignore format: a list
const PARTS = [
  ...NAMESPACES.map((name) => `${name}/api`), "random/generator", "linalg/least-squares", "linalg/norm",
  "transforms/rules/all", "io/npz", "io/safetensors", "io/zip-reader",
  "backends/opencl/backend", "backends/webgpu/backend", "backends/webgpu/describe",
  "lang/translate", "lang/kernel-frame", "lang/map-frame", "lang/work-item", "kernel/lowering", "kernel/sequential",
  "routines/order/radix", "routines/products/gpu-tiles",
];

const BY_PATH = new Map(PARTS.map((part) => [resolve("dist/esm", `${part}.js`), part]));
const fileOf = (part) => `part-${part.replaceAll("/", "-")}`;

export const lazyEntries = PARTS.map((part) => ({ in: `part:${part}`, out: fileOf(part) }));

/** Each part's entry point imports the main one too, so that esbuild leaves what they share in one piece. */
export const lazyPlugin = {
  name: "lazy",
  setup(build) {
    build.onResolve({ filter: /^part:/ }, ({ path }) => ({ path: path.slice("part:".length), namespace: "part" }));
    build.onLoad({ filter: /./, namespace: "part" }, ({ path }) => ({
      contents: `import "./index.js"; export * from "./${path}.js";`,
      resolveDir: resolve("dist/esm"),
    }));
    build.onResolve({ filter: /^\./, namespace: "file" }, ({ path, resolveDir }) => {
      const part = BY_PATH.get(resolve(resolveDir, path));
      return part && { path: `lazy:${part}`, external: true };
    });
  },
};

/** Points a CommonJS file at the getters. `folder` leads from it to dist/. */
export const withLazyParts = (code, folder) =>
  code.replaceAll(/require\("lazy:(.+?)"\)/g, `require("${folder}/lazy.cjs")["$1"]`);

/** The text of dist/lazy.cjs. */
export function lazyGetters(outputs) {
  const line = (part) => {
    const names = JSON.stringify(outputs[`dist/${fileOf(part)}.cjs`].exports);
    return `exports["${part}"] = lazy(() => require("./${fileOf(part)}.cjs"), ${names});`;
  };
  return `"use strict";
function lazy(load, names) {
  let part;
  const getters = Object.defineProperty({}, "__esModule", { value: true });
  for (const name of names) Object.defineProperty(getters, name, { enumerable: true, get: () => (part ??= load())[name] });
  return getters;
}
${PARTS.map(line).join("\n")}
`;
}
