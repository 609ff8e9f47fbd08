import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Runs a script of this folder, and gives the JSON on each line that it prints. `packages` are what it needs. */
export function runPeers(script, args, packages, input = "") {
  const python = script.endsWith(".py") && (process.env.PYTHON ?? "python3");
  const path = fileURLToPath(new URL(script, import.meta.url));
  const { stdout, status } = spawnSync(python || process.execPath, [path, ...args], {
    input,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const installer = python ? `${python} -m pip install` : "npm install --no-save";
  if (status !== 0) console.error(`The peers did not all run. Install them with: ${installer} ${packages}`);
  return String(stdout ?? "")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
