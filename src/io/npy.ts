// One array as the bytes of a .npy file.
import { Buffer } from "#host/buffer";
import type { NDArray } from "../array/ndarray.js";
import { named } from "../core/call.js";
import { DTypeError } from "../core/errors.js";
import type { Placement } from "../device/registry.js";
import type { Storage } from "../device/storage.js";
import type { ArrayType } from "../graph/primitive.js";
import { transpose } from "../numpy/shapes.js";
import { formatHeader, headerOf, readHeader } from "./npy-header.js";
import type { Source } from "./source.js";
import { readArray, storageChunks } from "./streaming.js";

export async function readNpy(source: Source, placement: Placement): Promise<NDArray> {
  const header = await readHeader(source);
  if (!header.fortranOrder) return readArray(source, header, placement);
  const reversed = await readArray(source, { ...header, shape: header.shape.toReversed() }, placement);
  const array = transpose(reversed);
  reversed.dispose();
  return array;
}

export function checkNumPyHas({ dtype }: ArrayType): void {
  if (dtype === "bfloat16")
    throw new DTypeError(
      named('NumPy has no bfloat16. Use .safetensors, or convert the array with astype("float32").'),
    );
}

export async function* npyChunks({ dtype, shape }: ArrayType, storage: Storage): AsyncGenerator<Uint8Array> {
  yield formatHeader(dtype, shape);
  yield* storageChunks(storage);
}

export async function* byteStringChunks(text: string): AsyncGenerator<Uint8Array> {
  yield headerOf(`|S${text.length}`, []);
  yield Buffer.from(text, "latin1");
}
