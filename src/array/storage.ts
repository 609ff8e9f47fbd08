// The storage behind arrays, for code that moves data or launches kernels of its own.

import { asBytes, type DType, dtypeOfTypedArray, isHalf, needsFloat64, type TypedArray } from "../core/dtype.js";
import { packHalves } from "../core/half.js";
import type { Shape } from "../core/shape.js";
import { withFallback, withFloat64 } from "../device/fallback.js";
import { joinFaults, throwFaults } from "../device/faults.js";
import type { Placement } from "../device/registry.js";
import { NO_FAULTS, Storage } from "../device/storage.js";
import { Node } from "../graph/node.js";
import { realize, realizeAwaiting } from "../runtime/realize.js";
import { NDArray } from "./ndarray.js";
import { refuseChangeFromOutside } from "./tracing.js";
import { refuseToLoseDerivative } from "./transforming.js";

export type AnyTyped = TypedArray | Uint8ClampedArray;

/** An array of computed data. It takes over the caller's hold on `storage`. */
export function fromStorage<D extends DType>(
  storage: Storage,
  shape: Shape,
  dtype: D,
  placement: Placement,
): NDArray<D> {
  return new NDArray(new Node(shape, dtype, placement).settle(storage));
}

/** Host data as a device holds it. Halves come as their values in a `Float32Array`, or as their bits. */
export function asStored(data: AnyTyped, dtype: DType): AnyTyped {
  if (isHalf(dtype) && dtypeOfTypedArray(data) === "float32") return packHalves(data as Float32Array, dtype);
  return dtype === "bool" && data.some((byte) => byte > 1) ? asBytes(data).map((byte) => Math.min(byte, 1)) : data;
}

/** Copies host data, whose length fits its shape, to a device. */
export function upload<D extends DType>(
  { data, shape, dtype }: { data: AnyTyped; shape: Shape; dtype: D },
  wanted: Placement,
): NDArray<D> {
  const bytes = asStored(data, dtype);
  return withFallback(needsFloat64(dtype) ? withFloat64(wanted) : wanted, (placement) =>
    fromStorage(Storage.from(placement.device, bytes), shape, dtype, placement),
  );
}

/** Computes an array if need be, and gives its storage, to be read only. Retain it to keep it past an `await`. */
export function storageOf(a: NDArray): Storage {
  const { node } = a;
  refuseToLoseDerivative(node);
  if (!node.storage) realize([node]);
  return node.storage as Storage;
}

/** Storage at `placement` that a kernel may write in order to change `a` and no other array. It is a copy only if it must be. */
export function writableStorageOf(a: NDArray, placement: Placement): Storage {
  refuseChangeFromOutside(a);
  const { device } = placement;
  const storage = storageOf(a);
  if (a.node.holders === 1 && !storage.shared && storage.device === device) {
    storage.dropMirror();
    // A node's value never changes, so that what is known of one stays true.
    a.node = new Node(a.node.shape, a.dtype, a.node.placement).settle(storage.retain());
    return storage;
  }
  const copy = storage.copyTo(device);
  a.node = new Node(a.node.shape, a.dtype, placement).settle(copy);
  return copy;
}

/** Computes nodes without blocking and, unless that found a fault, lends their storage, which can't change meanwhile. */
export async function withStorages<T>(nodes: readonly Node[], use: (storages: Storage[]) => Promise<T>): Promise<T> {
  for (const node of nodes) refuseToLoseDerivative(node);
  for (const node of nodes) node.retain();
  let storages: Storage[];
  try {
    const waiting = realizeAwaiting(nodes);
    if (waiting) await waiting;
    // Other work may have overwritten one meanwhile, which makes it pending again.
    realize(nodes);
    storages = nodes.map((node) => (node.storage as Storage).retain());
  } finally {
    for (const node of nodes) node.release();
  }
  try {
    const faults = storages.reduce((all, storage) => joinFaults(all, storage.faults), NO_FAULTS);
    if (faults.length > 0) await throwFaults(faults);
    return await use(storages);
  } finally {
    for (const storage of storages) storage.release();
  }
}
