// Arrays to host bytes and back, since MPI can't reach a device's memory.
import type { NDArray } from "../array/ndarray.js";
import { upload, withStorages } from "../array/storage.js";
import { DTYPES, type DType, storedTypeOf } from "../core/dtype.js";
import { type Placement, place } from "../device/registry.js";
import type { Node } from "../graph/node.js";
import type { ArrayType } from "../graph/primitive.js";
import { bytesIn } from "./envelope.js";

export type Room = Uint8Array<ArrayBuffer>;

/** From this size on, the page faults of new memory cost more than the transfer through it. */
const REUSED_BYTES = 1 << 20;
const MAX_SPARES = 8;
/** Weak, so that a job that has stopped exchanging gets its memory back. */
const spares: WeakRef<Room>[] = [];

/** Not zeroed, and in a buffer of its own, which doesn't move. */
export function roomFor(bytes: number): Room {
  const k = bytes < REUSED_BYTES ? -1 : spares.findIndex((spare) => spare.deref()?.length === bytes);
  return k < 0 ? Buffer.allocUnsafeSlow(bytes) : (spares.splice(k, 1)[0].deref() as Room);
}

/** Takes back memory that neither the caller nor MPI will use again. */
export function giveBack(room: Room): void {
  if (room.length >= REUSED_BYTES && spares.push(new WeakRef(room)) > MAX_SPARES) spares.shift();
}

/** Computes the array, and copies some of its bytes, by default all. */
export function bytesOfNode(node: Node, start = 0, length = bytesIn(node)): Promise<Room> {
  return withStorages([node], async ([storage]) => {
    const bytes = roomFor(length);
    await storage.read(bytes, start);
    return bytes;
  });
}

/** Uploads the bytes, and gives their memory back. */
export function arrayOf<D extends DType>(
  bytes: Room,
  { dtype, shape }: ArrayType,
  placement: Placement = place(),
): NDArray<D> {
  const array = upload(
    { data: new DTYPES[storedTypeOf(dtype)].Host(bytes.buffer), shape, dtype: dtype as D },
    placement,
  );
  giveBack(bytes);
  return array;
}
