// Compiled binaries on disk. The cache is disposable: whatever goes wrong with it, the kernel is built from source.
import type * as Crypto from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { loadModule } from "#host/modules";

const MAX_BYTES = 256 << 20;
/** Listing the folder takes time, so only about one store in this many checks its size. */
const STORES_PER_TRIM = 32;
const DIGEST_BYTES = 32;
/** The folder may be one that the user named, so only files with names like ours are ever removed. */
const OWN_FILE = /^[0-9a-f]{64}\.bin(\.[0-9a-f-]+)?$/;

const crypto = (): typeof Crypto => loadModule("node:crypto");
const digest = (key: string, binary: Uint8Array): Buffer =>
  crypto().createHash("sha256").update(key).update(binary).digest();
const fileName = (key: string): string => `${digest(key, new Uint8Array()).toString("hex")}.bin`;

function cacheFolder(): string {
  const { CLARRAY_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const usual = process.platform === "darwin" ? "Library/Caches" : ".cache";
  const folder = CLARRAY_CACHE_DIR || join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), usual), "clarray");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // A binary is code that runs in this process, so nobody else may be able to put one here.
  const { uid, mode } = statSync(folder);
  if (process.getuid && (uid !== process.getuid() || mode & 0o022)) throw new Error(`others can write to ${folder}`);
  return folder;
}

function trim(folder: string): void {
  const files = readdirSync(folder)
    .filter((name) => OWN_FILE.test(name))
    .map((name) => ({ path: join(folder, name), stats: statSync(join(folder, name), { throwIfNoEntry: false }) }))
    .sort((a, b) => (b.stats?.atimeMs ?? 0) - (a.stats?.atimeMs ?? 0));
  let bytes = 0;
  for (const { path, stats } of files) {
    bytes += stats?.size ?? 0;
    if (bytes > MAX_BYTES) rmSync(path, { force: true });
  }
}

/** A damaged binary can abort the process inside the driver, so each file starts with a checksum. */
export function loadBinary(key: string): Uint8Array | undefined {
  try {
    const file = readFileSync(join(cacheFolder(), fileName(key)));
    const binary = file.subarray(DIGEST_BYTES);
    return digest(key, binary).equals(file.subarray(0, DIGEST_BYTES)) ? binary : undefined;
  } catch {
    return undefined;
  }
}

/** `fetch` is not called if there is no cache to write to. */
export function storeBinary(key: string, fetch: () => Uint8Array): void {
  try {
    const folder = cacheFolder();
    const path = join(folder, fileName(key));
    const draft = `${path}.${crypto().randomUUID()}`;
    const binary = fetch();
    try {
      writeFileSync(draft, Buffer.concat([digest(key, binary), binary]), { mode: 0o600 });
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
    if (Math.random() * STORES_PER_TRIM < 1) trim(folder);
  } catch {
    // A full or read-only disk costs only the next process some time.
  }
}
