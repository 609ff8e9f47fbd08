// Bundles src/ into dist/, since Node loads one file much faster than a hundred, and writes the declarations.
import { execSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { buildSync } from "esbuild";
import { withDeclarations } from "./declarations.js";
import { declareMethods } from "./methods.js";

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
declareMethods((await import("../dist/index.js")).NDArray);
execSync("npx tsc --emitDeclarationOnly", { stdio: "inherit" });

// Only the declarations that the entry points reach are published.
withDeclarations(({ files }) => {
  for (const name of readdirSync("dist", { recursive: true }))
    if (name.endsWith(".d.ts") && !files.includes(resolve("dist", name))) rmSync(resolve("dist", name));
});
