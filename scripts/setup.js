// Lets `npm start` and `npm test` be the only command typed in a fresh clone. Installing builds too.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const command = existsSync("node_modules/esbuild") ? "run --silent build" : "ci --include=dev --no-audit --no-fund";
execSync(`npm ${command}`, { stdio: "inherit" });
