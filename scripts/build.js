// Bundles src/ into dist/, since Node loads one file much faster than a hundred, and writes the declarations.
import { execSync } from "node:child_process";
import { rmSync } from "node:fs";
import { buildSync } from "esbuild";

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
  logLevel: "warning",
});
execSync("npx tsc --emitDeclarationOnly", { stdio: "inherit" });
