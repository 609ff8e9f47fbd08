import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Runs a Python script of this folder, and gives the JSON on each line that it prints. */
export function runPeers(script, args, packages, input = "") {
  const python = process.env.PYTHON ?? "python3";
  const path = fileURLToPath(new URL(script, import.meta.url));
  const { stdout, status } = spawnSync(python, [path, ...args], { input, stdio: ["pipe", "pipe", "inherit"] });
  if (status !== 0) console.error(`The peers did not all run. Install them with: ${python} -m pip install ${packages}`);
  return String(stdout ?? "")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
