// Reads a text file of source code.
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export function readSourceFile(path: string | URL): { text: string; name: string; folder: string } {
  const file = resolve(path instanceof URL ? fileURLToPath(path) : path);
  return { text: readFileSync(file, "utf8").replace(/^\uFEFF/, ""), name: basename(file), folder: dirname(file) };
}
