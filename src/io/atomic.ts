// Writes a file so that a reader, or a crash, finds the old contents or the new, and never a part.
import { open, readlink, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, sep } from "node:path";
import { fileURLToPath } from "node:url";

export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** The file that a path leads to through any symbolic links. It need not exist. */
async function followLinks(path: string): Promise<string> {
  const link = await readlink(path).catch(() => undefined);
  if (link === undefined) return path;
  // Not `join`, which would cancel a ".." against a folder that is itself a link.
  return followLinks(isAbsolute(link) ? link : `${await realpath(dirname(path))}${sep}${link}`);
}

/** Keeps an existing file's permissions, and writes through a symbolic link. */
export async function writeAtomically(path: string | URL, chunks: Chunks): Promise<void> {
  const old = await stat(path).catch((error: NodeJS.ErrnoException) => {
    // Any other error is final, such as that of links in a circle.
    if (error.code !== "ENOENT") throw error;
  });
  // Renaming would put a file in the place of a pipe or a device.
  if (old && !old.isFile()) return writeFile(path, chunks);
  const target = await followLinks(path instanceof URL ? fileURLToPath(path) : path);
  const draft = `${dirname(target)}${sep}.${crypto.randomUUID()}.part`;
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
