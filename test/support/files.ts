// Folders, fixtures and hand-made files for the tests of reading and writing.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

/** Gives a function for paths in a folder that goes when the tests end. With contents, it writes the file too. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "clarray-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  return (name, contents) => {
    if (contents !== undefined) writeFileSync(join(folder, name), contents);
    return join(folder, name);
  };
}

export const fixture = (name) => `test/fixtures/${name}`;
export const fixtureBytes = (name) => readFileSync(fixture(name));

/** Strings count as Latin-1. */
export const bytesOf = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, "latin1")));

export function npy(descr, shape, data, fortranOrder = "False") {
  const text = `{'descr': ${descr}, 'fortran_order': ${fortranOrder}, 'shape': ${shape}, }\n`;
  return bytesOf("\x93NUMPY\x01\0", [text.length & 255, text.length >> 8], text, data);
}

/** Runs a command to its end, on the embedded device unless `env` says otherwise. */
export const run = ([command, ...args], env = {}) =>
  spawnSync(command, args, {
    encoding: "utf8",
    env: { ...process.env, CLARRAY_DEVICE: "embedded", ...env },
    timeout: 240_000,
  });
