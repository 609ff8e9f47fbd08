// The rules for what a file of src/ may import and mention. Biome checks that there are no cycles.
import { readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";

/** A folder imports only from itself and from earlier layers. Folders that share a layer don't know each other. */
// biome-ignore format: several layers to a line
const LAYERS = [
  "host", "core", "ir", "device", "backends lang", "graph", "codegen", "schedule", "routines", "ops", "runtime",
  "array", "numpy", "io", "linalg fft special kernel", "random", "image signal", "transforms", "nn optim sparse", "index",
  "mpi selftest", "cli",
].map((layer) => layer.split(" "));

const KNOWS_NODE = /^(host|backends\/opencl|io|image\/files|mpi|cli)\/|^backends\/webgpu\/dawn/;

/** What code may mention only in certain places. Comments may mention anything. */
const HOMES = [
  [/"node:|\bprocess[.[]|\bBuffer\b|\bNodeJS\b|import\.meta|"#host\/(modules|koffi)"/, KNOWS_NODE],
  [/\/host\/node\//, /^$/], // Import "#host/...", which package.json chooses for each host.
  [/\bamd|\bintel(?!l)|\bapple|nvidia|geforce|cuda/i, /^backends\/opencl\//],
  [/ptx/i, /^backends\/opencl\/nvidia\//],
  [/\/backends\/\w+\//, /^numpy\/opencl\.ts$/], // Everything else goes through a Device.
];

const folderOf = (file) => file.split(/[/.]/)[0];
const layerOf = (file) => LAYERS.findIndex((layer) => layer.includes(folderOf(file)));

function* problemsOf(file, text) {
  if (layerOf(file) < 0) yield "its folder is in no layer";
  for (const [, path] of text.matchAll(/(?:from |import ?\(?)"(\.[^"]+)"/g)) {
    const target = posix.join(posix.dirname(file), path);
    if (folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file)) yield `it may not import ${target}`;
  }
  const code = text.replace(/\/\*.*?\*\/|(^|\s)\/\/[^\n]*/gs, "");
  for (const [mention, home] of HOMES)
    if (!home.test(file) && mention.test(code)) yield `it may not mention ${code.match(mention)[0]}`;
}

for (const name of readdirSync("src", { recursive: true }).filter((each) => each.endsWith(".ts"))) {
  const [file, text] = [name.replaceAll(sep, "/"), readFileSync(`src/${name}`, "utf8")];
  for (const problem of problemsOf(file, text)) {
    console.error(`src/${file}: ${problem}. See scripts/check-imports.js.`);
    process.exitCode = 1;
  }
}
