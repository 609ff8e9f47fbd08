// Writes a file so that a reader, or a crash, finds the old contents or the new, and never a part.
import { open, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** Keeps an existing file's permissions, and writes through a symbolic link. */
export async function writeAtomically(path: string | URL, chunks: Chunks): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  // Renaming would put a file in the place of a pipe or a device.
  if (old && !old.isFile()) return writeFile(path, chunks);
  const target = old ? await realpath(path) : path instanceof URL ? fileURLToPath(path) : path;
  const draft = join(dirname(target), `.${crypto.randomUUID()}.part`);
  try {
    const handle = await open(draft, "wx");
    try {
      if (old) await handle.chmod(old.mode);
      await writeFile(handle, chunks);
      await handle.datasync();
    } finally {
      await handle.close();
    }
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true });
    if (error instanceof Error) error.message = error.message.replace(draft, target);
    throw error;
  }
}
