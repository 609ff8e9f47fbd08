// Bytes that are read once and in order, from a file or from inside an archive.
import { Buffer } from "#host/buffer";
import { describeValue } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { FormatError } from "../core/errors.js";
import type { Chunks } from "./atomic.js";

/** Large enough to hide the cost of a call, and small enough to stay in the processor's cache. */
export const CHUNK_BYTES = 4 << 20;

export interface Source {
  /** What errors begin with: the function and the file. */
  readonly label: string;
  /** How many bytes are left, so that a header's claim can be checked before anything is allocated. */
  readonly remaining: number;
  /** Fills `into`, or throws a `FormatError`. */
  read(into: Uint8Array): Promise<void>;
}

/** A file, or its bytes in memory. */
export interface Input {
  readonly label: string;
  readonly size: number;
  /** Fills the start of `into`, and gives how many bytes that was. */
  readAt(into: Uint8Array, position: number): number | Promise<number>;
}

export const cutShort = (label: string): FormatError => new FormatError(`${label} is cut short.`);

export function checkPath(path: unknown): void {
  if (typeof path === "string" || path instanceof URL) return;
  throw new TypeError(named(`the first argument is a path or a file URL, not ${describeValue(path)}.`));
}

export const inputOf = (label: string, bytes: Uint8Array): Input => ({
  label,
  size: bytes.length,
  readAt(into, position) {
    const part = bytes.subarray(position, position + into.length);
    into.set(part);
    return part.length;
  },
});

/** Read in parts, since a file that is dropped on a page may be large. */
export const blobInput = (label: string, blob: Blob): Input => ({
  label,
  size: blob.size,
  async readAt(into, position) {
    const part = new Uint8Array(await blob.slice(position, position + into.length).arrayBuffer());
    into.set(part);
    return part.length;
  },
});

/** `length` bytes of a file, from `start`. */
export function fileSource({ label, size, readAt }: Input, start = 0, length = size - start): Source {
  const end = start + length;
  if (start < 0 || length < 0 || end > size) throw cutShort(label);
  let position = start;
  return {
    label,
    get remaining() {
      return end - position;
    },
    async read(into) {
      if (into.length > end - position) throw cutShort(label);
      for (let filled = 0; filled < into.length; ) {
        const bytesRead = await readAt(into.subarray(filled, filled + CHUNK_BYTES), position);
        if (bytesRead === 0) throw cutShort(label);
        filled += bytesRead;
        position += bytesRead;
      }
    },
  };
}

/** The next `length` bytes, in memory of their own. */
export async function readBytes(source: Source, length: number): Promise<Buffer> {
  if (length > source.remaining) throw cutShort(source.label);
  const bytes = Buffer.allocUnsafeSlow(length);
  await source.read(bytes);
  return bytes;
}

/** All that is left, in chunks. */
export async function* chunksOf(source: Source): AsyncGenerator<Buffer> {
  while (source.remaining > 0) yield await readBytes(source, Math.min(source.remaining, CHUNK_BYTES));
}

export async function joined(chunks: Chunks): Promise<Uint8Array<ArrayBuffer>> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) all.push(chunk);
  // Unlike `Buffer.concat`, this never gives a part of Node's shared pool.
  const bytes = Buffer.allocUnsafeSlow(all.reduce((sum, { length }) => sum + length, 0));
  let start = 0;
  for (const chunk of all) {
    bytes.set(chunk, start);
    start += chunk.length;
  }
  return bytes;
}
