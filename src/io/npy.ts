// Streams one array between .npy bytes and a device, so that the host never holds more than a chunk of it.
import type { NDArray } from "../array/ndarray.js";
import { fromStorage } from "../array/storage.js";
import { asBytes, bytesOf, needsFloat64, partCount } from "../core/dtype.js";
import { FormatError } from "../core/errors.js";
import { showShape, sizeOf } from "../core/shape.js";
import { withFallback, withFloat64 } from "../device/fallback.js";
import type { Placement } from "../device/registry.js";
import { Storage } from "../device/storage.js";
import type { ArrayType } from "../graph/primitive.js";
import { transpose } from "../numpy/shapes.js";
import { formatHeader, type NpyHeader, readHeader } from "./npy-header.js";
import { CHUNK_BYTES, type Source } from "./source.js";

function widenFloat16(bytes: Buffer): Uint8Array {
  const halves = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2);
  const bits = new Int32Array(halves.length);
  const floats = new Float32Array(bits.buffer);
  for (let i = 0; i < halves.length; i++) {
    const magnitude = halves[i] & 0x7fff;
    if (magnitude < 0x400) floats[i] = magnitude * 2 ** -24;
    // The exponent's bias goes from 15 to 127, and that of infinities and NaN from 31 to 255.
    else bits[i] = (magnitude << 13) + ((magnitude < 0x7c00 ? 112 : 224) << 23);
    bits[i] |= (halves[i] & 0x8000) << 16;
  }
  return asBytes(bits);
}

/** Elements as the device holds them. It may change `bytes`. */
function decode({ dtype, itemBytes, bigEndian }: NpyHeader, bytes: Buffer): Uint8Array {
  const partBytes = itemBytes / partCount(dtype);
  if (bigEndian && partBytes > 1) bytes[`swap${(partBytes * 8) as 16 | 32 | 64}`]();
  if (dtype === "bool") for (let i = 0; i < bytes.length; i++) if (bytes[i] > 1) bytes[i] = 1;
  return itemBytes < bytesOf(dtype) ? widenFloat16(bytes) : bytes;
}

export async function readNpy(source: Source, wanted: Placement): Promise<NDArray> {
  const header = await readHeader(source);
  const { dtype, shape, fortranOrder } = header;
  const stored = sizeOf(shape) * header.itemBytes;
  if (stored > source.remaining) {
    throw new FormatError(
      `${source.label} is cut short: the shape ${showShape(shape)} needs ${stored} bytes, and there are ${source.remaining}.`,
    );
  }
  const { storage, placement } = withFallback(needsFloat64(dtype) ? withFloat64(wanted) : wanted, (placement) => ({
    storage: new Storage(placement.device, sizeOf(shape) * bytesOf(dtype)),
    placement,
  }));
  try {
    const chunk = Buffer.allocUnsafeSlow(Math.min(stored, CHUNK_BYTES));
    for (let start = 0; start < stored; start += CHUNK_BYTES) {
      const part = chunk.subarray(0, stored - start);
      await source.read(part);
      storage.write(decode(header, part), (start / header.itemBytes) * bytesOf(dtype));
    }
  } catch (error) {
    storage.release();
    throw error;
  }
  if (!fortranOrder) return fromStorage(storage, shape, dtype, placement);
  const reversed = fromStorage(storage, shape.toReversed(), dtype, placement);
  const array = transpose(reversed);
  reversed.dispose();
  return array;
}

export async function* npyChunks({ dtype, shape }: ArrayType, storage: Storage): AsyncGenerator<Uint8Array> {
  yield formatHeader(dtype, shape);
  for (let start = 0; start < storage.bytes; start += CHUNK_BYTES) {
    const chunk = Buffer.allocUnsafeSlow(Math.min(storage.bytes - start, CHUNK_BYTES));
    await storage.read(chunk, start);
    yield chunk;
  }
}
