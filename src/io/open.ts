// Opens a file for reading. A page has page-files.ts in its place.
import { type FileHandle, open } from "node:fs/promises";
import type { Input } from "./source.js";

export interface OpenFile extends Input {
  readonly handle: FileHandle;
}

export async function withFile<T>(label: string, path: string | URL, use: (file: OpenFile) => Promise<T>): Promise<T> {
  const handle = await open(path);
  try {
    const readAt = async (into: Uint8Array, position: number): Promise<number> =>
      (await handle.read(into, 0, into.length, position)).bytesRead;
    return await use({ label, size: (await handle.stat()).size, handle, readAt });
  } finally {
    await handle.close();
  }
}
