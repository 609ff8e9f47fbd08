// Reads stored elements into their typed array on the host, where halves become float32.
import { bytesOf, type DType, type HostArray, isHalf, type TypedArray } from "../core/dtype.js";
import { roomForHalves, unpackHalves } from "../core/half.js";
import type { Storage } from "../device/storage.js";

type Elements = Omit<HostArray, "shape">;

const roomIn = (data: TypedArray, dtype: DType): TypedArray =>
  isHalf(dtype) ? roomForHalves(data as Float32Array) : data;

/** Fills `data` from the element at `start` on. */
export function readElementsSync(storage: Storage, { data, dtype }: Elements, start = 0): void {
  storage.readSync(roomIn(data, dtype), start * bytesOf(dtype));
  if (isHalf(dtype)) unpackHalves(data as Float32Array, dtype);
}

export async function readElements(storage: Storage, { data, dtype }: Elements): Promise<void> {
  await storage.read(roomIn(data, dtype));
  if (isHalf(dtype)) unpackHalves(data as Float32Array, dtype);
}
