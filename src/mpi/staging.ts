// Arrays to host bytes and back, since MPI can't reach a device's memory.
import { withStorages } from "../array/download.js";
import type { NDArray } from "../array/ndarray.js";
import { upload } from "../array/upload.js";
import { DTYPES, type DType } from "../core/dtype.js";
import { type Placement, place } from "../device/registry.js";
import type { Node } from "../graph/node.js";
import type { ArrayType } from "../graph/routine.js";
import { bytesIn } from "./envelope.js";

/** Not zeroed, and in a buffer of its own, which doesn't move. */
export const roomFor = (bytes: number): Uint8Array<ArrayBuffer> => Buffer.allocUnsafeSlow(bytes);

/** Computes the array, and copies some of its bytes, by default all. */
export function bytesOfNode(node: Node, start = 0, length = bytesIn(node)): Promise<Uint8Array<ArrayBuffer>> {
  return withStorages([node], async ([storage]) => {
    const bytes = roomFor(length);
    await storage.read(bytes, start);
    return bytes;
  });
}

export function arrayOf<D extends DType>(
  bytes: Uint8Array<ArrayBuffer>,
  { dtype, shape }: ArrayType,
  placement: Placement = place(),
): NDArray<D> {
  return upload({ data: new DTYPES[dtype].Host(bytes.buffer), shape, dtype: dtype as D }, placement);
}
