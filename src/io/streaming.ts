// Moves an array's bytes between a file and a device in chunks, so that the host never holds all of them.
import { Buffer } from "#host/buffer";
import type { NDArray } from "../array/ndarray.js";
import { fromStorage } from "../array/storage.js";
import { bytesOf, needsFloat64, partCount } from "../core/dtype.js";
import { FormatError } from "../core/errors.js";
import { showShape, sizeOf } from "../core/shape.js";
import { withFallback, withFloat64 } from "../device/fallback.js";
import type { Placement } from "../device/registry.js";
import { Storage } from "../device/storage.js";
import type { ArrayType } from "../graph/primitive.js";
import { CHUNK_BYTES, type Source } from "./source.js";

/** Row-major elements in a file. */
export interface Layout extends ArrayType {
  readonly bigEndian?: boolean;
}

/** Changes elements into what the device holds. */
function decode({ dtype, bigEndian }: Layout, bytes: Buffer): void {
  const partBytes = bytesOf(dtype) / partCount(dtype);
  if (bigEndian && partBytes > 1) bytes[`swap${(partBytes * 8) as 16 | 32 | 64}`]();
  if (dtype === "bool") for (let i = 0; i < bytes.length; i++) if (bytes[i] > 1) bytes[i] = 1;
}

export async function readArray(source: Source, layout: Layout, wanted: Placement): Promise<NDArray> {
  const { dtype, shape } = layout;
  const length = sizeOf(shape) * bytesOf(dtype);
  if (length > source.remaining) {
    throw new FormatError(
      `${source.label} is cut short: the shape ${showShape(shape)} needs ${length} bytes, and there are ${source.remaining}.`,
    );
  }
  const { storage, placement } = withFallback(needsFloat64(dtype) ? withFloat64(wanted) : wanted, (placement) => ({
    storage: new Storage(placement.device, length),
    placement,
  }));
  try {
    const chunk = Buffer.allocUnsafeSlow(Math.min(length, CHUNK_BYTES));
    for (let start = 0; start < length; start += CHUNK_BYTES) {
      const part = chunk.subarray(0, length - start);
      await source.read(part);
      decode(layout, part);
      storage.write(part, start);
    }
  } catch (error) {
    storage.release();
    throw error;
  }
  return fromStorage(storage, shape, dtype, placement);
}

export async function* storageChunks(storage: Storage): AsyncGenerator<Uint8Array> {
  for (let start = 0; start < storage.bytes; start += CHUNK_BYTES) {
    const chunk = Buffer.allocUnsafeSlow(Math.min(storage.bytes - start, CHUNK_BYTES));
    await storage.read(chunk, start);
    yield chunk;
  }
}
