import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // The `imports` of package.json lead to the built files.
  resolve: { alias: { "#host": resolve("src/host/node"), "#backends": resolve("src/backends/all.ts") } },
  test: {
    include: ["test/**/*.test.ts"],
    // `npm test` leaves out what has this tag, and `npm run test:all` runs everything.
    tags: [{ name: "exhaustive" }],
    maxWorkers: availableParallelism(),
    // A first run compiles every kernel, which takes PoCL a fraction of a second each.
    testTimeout: 300_000 + 1000 * Number(process.env.FUZZ_SECONDS ?? 0),
    hookTimeout: 300_000,
  },
});
