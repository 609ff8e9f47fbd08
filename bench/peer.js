import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** The object on each line of a text. Other lines, such as a library's warnings, are skipped. */
export const jsonLines = (text) =>
  text
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));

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
  return jsonLines(String(stdout ?? ""));
}

/** What each of these functions gives, unless its package is missing. Then the process ends with a failure. */
export async function loadPeers(libraries) {
  const loaded = {};
  for (const [name, load] of Object.entries(libraries)) {
    try {
      loaded[name] = await load();
    } catch (error) {
      if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
      process.exitCode = 1;
    }
  }
  return loaded;
}
