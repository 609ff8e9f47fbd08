// What a kernel does with each of its arrays, and so which failures pass from one array to another.
import { NDArray } from "../array/ndarray.js";
import { storageOf } from "../array/storage.js";
import { joinFaults } from "../device/faults.js";
import { type Fault, NO_FAULTS } from "../device/storage.js";
import type { HostElements } from "./types.js";

export interface ArrayUse {
  readonly array: NDArray | HostElements;
  readonly name: string;
  readonly written: boolean;
  /** Present if the kernel never reads the array. Says whether it overwrites all of it. */
  readonly replaces?: () => boolean;
}

/** A failure that is already known. */
export const settledFault = (outcome: Error): Fault => ({ outcome, settle: async () => {}, settleSync: () => {} });

/** The earlier failures that spoil what the kernel reads, and so all that it writes. */
export function faultsRead(uses: readonly ArrayUse[]): readonly Fault[] {
  let faults = NO_FAULTS;
  for (const { array, replaces } of uses) {
    if (!replaces && array instanceof NDArray) faults = joinFaults(faults, storageOf(array).faults);
  }
  return faults;
}

/**
 * What spoils a written array afterwards: the run's `own` failures, and those from `before` unless it is overwritten.
 */
export const faultsLeft = (
  { replaces }: ArrayUse,
  before: readonly Fault[],
  own: readonly Fault[],
): readonly Fault[] => (before.length === 0 || !replaces || replaces() ? own : joinFaults(own, before));

/** Typed arrays are copied one by one, so a write to one would not show in another over the same bytes. */
export function checkNoOverlap(subject: string, uses: readonly ArrayUse[]): void {
  for (const { array: a, name, written } of uses) {
    if (!written || a instanceof NDArray) continue;
    const other = uses.find(
      ({ array: b }) =>
        b !== a &&
        !(b instanceof NDArray) &&
        b.buffer === a.buffer &&
        Math.max(a.byteOffset, b.byteOffset) < Math.min(a.byteOffset + a.byteLength, b.byteOffset + b.byteLength),
    );
    if (other) {
      throw new TypeError(
        `${subject}: ${name}, which it writes, overlaps ${other.name}. Pass one array twice with an offset, or a copy.`,
      );
    }
  }
}
