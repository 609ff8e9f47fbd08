// ZIP's compression and checksum over chunks, through zlib, which loads on first use.
import type * as Stream from "node:stream";
import type * as Zlib from "node:zlib";
import { loadModule } from "#host/modules";

/** zlib goes to a pool thread and back for each piece that it gives, 16 KiB by default. */
const OPTIONS = { chunkSize: 1 << 20 };

const zlib = (): typeof Zlib => loadModule("node:zlib");

/** An error at either end ends both, and reaches whoever iterates. */
const through = (chunks: AsyncIterable<Uint8Array>, codec: Stream.Transform): AsyncIterable<Uint8Array> =>
  loadModule<typeof Stream>("node:stream").pipeline(chunks, codec, () => {});

export const deflate = (chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
  through(chunks, zlib().createDeflateRaw(OPTIONS));

export const inflate = (chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> =>
  through(chunks, zlib().createInflateRaw(OPTIONS));

export const crc32 = (bytes: Uint8Array, soFar: number): number =>
  bytes.length > 0 ? zlib().crc32(bytes, soFar) : soFar;
