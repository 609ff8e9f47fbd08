// A small write into a computed array's own buffer, so that it costs its region and not the array.
import { bytesOf } from "../core/dtype.js";
import { type Shape, sizeOf } from "../core/shape.js";
import { isDeviceFailure } from "../device/fallback.js";
import type { Storage } from "../device/storage.js";
import { Node, type Numbers } from "../graph/node.js";
import type { Rule } from "../graph/rule.js";
import { realize, realizeWithoutFallback } from "../schedule/run/realize.js";
import { remnants } from "../schedule/run/remnants.js";
import type { NDArray } from "./ndarray.js";
import { writableStorageOf } from "./record.js";

/** Up to this size, a copy of the array is cheaper than a patch. */
const COPIED_BYTES = 2 ** 16;
/** An old value is rebuilt through every later patch, so after this many the array is copied instead. */
const MAX_PATCHES = 1024;

/** The share of each buffer that has been saved in patches. */
const patched = new WeakMap<Storage, number>();

export interface Overwrite {
  /** The shape of what is written. */
  readonly shape: Shape;
  /** The inputs of the rule after the array itself. */
  readonly sources: readonly Node[];
  readonly numbers: Numbers;
  /** A routine that writes into input 0. With `saves`, its result is the patch: what was there before. */
  rule(saves: boolean): Rule;
  /** Makes `old` the new value with the patch laid over it. */
  undo(old: Node, next: Node, patch: Node): void;
}

/** The write can't be taken back, so it waits to learn whether the indices behind its sources were in range. */
function isSound({ storage }: Node): boolean {
  for (const fault of storage?.faults ?? []) fault.settleSync();
  return storage?.faults.every(({ outcome }) => !outcome) ?? false;
}

/** Whoever else holds the old value needn't be known. Gives false, having changed no value, if it can't be done. */
export function overwrite(a: NDArray, { shape, sources, numbers, rule, undo }: Overwrite): boolean {
  // Slices and sums that still wait on the old value are cheaper to compute now than through the patches later.
  realize([...sources, ...[...remnants].filter(({ inputs }) => inputs[0] === a.node)]);
  let patch: Node | undefined;
  try {
    if (!sources.every(isSound)) return false;
    const { dtype, placement, size } = a.node;
    const current = a.node.storage as Storage;
    const share = (patched.get(current) ?? 0) + Math.max(sizeOf(shape) / size, 1 / MAX_PATCHES);
    const saves =
      a.node.holders > 1 &&
      !current.shared &&
      !sources.includes(a.node) &&
      share <= 1 &&
      size * bytesOf(dtype) > COPIED_BYTES;
    const storage = saves ? current : writableStorageOf(a, placement);
    const old = a.node;
    storage.dropMirror();
    patch = new Node(saves ? shape : [0], dtype, placement).define(rule(saves), [old, ...sources], numbers).retain();
    realizeWithoutFallback(patch);
    if (saves) {
      patched.set(storage, share);
      const next = new Node(old.shape, dtype, placement).settle(storage);
      undo(old, next, patch);
      a.node = next;
    }
    return true;
  } catch (error) {
    if (isDeviceFailure(error)) return false;
    throw error;
  } finally {
    patch?.release();
  }
}
