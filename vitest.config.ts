import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve, sep } from "node:path";
import { defineConfig } from "vitest/config";

/** Vitest would load each of these in order to skip it, which takes most of a second. */
const exhaustiveFiles = () =>
  readdirSync("test", { recursive: true })
    .map((name) => `test/${name.replaceAll(sep, "/")}`)
    .filter((path) => path.endsWith(".test.ts") && !path.includes("node_modules"))
    .filter((path) => readFileSync(path, "utf8").includes("@module-tag exhaustive"));

export default defineConfig({
  // The `imports` of package.json lead to the built files.
  resolve: { alias: { "#host": resolve("src/host/node"), "#backends": resolve("src/backends/all.ts") } },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...(process.argv.includes("--tags-filter=!exhaustive") ? exhaustiveFiles() : [])],
    // `npm test` leaves out what has this tag, and `npm run test:all` runs everything.
    tags: [{ name: "exhaustive" }],
    maxWorkers: availableParallelism(),
    // A first run compiles every kernel, which takes PoCL a fraction of a second each.
    testTimeout: 300_000 + 1000 * Number(process.env.FUZZ_SECONDS ?? 0),
    hookTimeout: 300_000,
  },
});
